from models import Base
from sqlalchemy import create_engine, text
from sqlalchemy.pool import StaticPool

SERIES = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :rows) "
PATIENTS = "INSERT INTO patients SELECT i, i % 100, 'Patient ' || i FROM n"
DOSES = (
    "INSERT INTO doses SELECT i, i % 40000 + 1, 'B' || (i % 977), "
    "date('2022-01-01', '+' || (i * 7 % 1093) || ' days') FROM n"
)


def build():
    engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        connection.execute(text(SERIES + PATIENTS), {"rows": 40_000})
        connection.execute(text(SERIES + DOSES), {"rows": 200_000})
    return engine
