from datetime import date

from sqlalchemy import Index
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class Base(DeclarativeBase):
    pass


class Patient(Base):
    __tablename__ = "patients"
    id: Mapped[int] = mapped_column(primary_key=True)
    practice: Mapped[int] = mapped_column(index=True)
    name: Mapped[str]


class Dose(Base):
    __tablename__ = "doses"
    __table_args__ = (Index("ix_doses_history", "batch", "patient_id"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    patient_id: Mapped[int]
    batch: Mapped[str]
    given_on: Mapped[date]
