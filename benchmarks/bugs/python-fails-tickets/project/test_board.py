import pytest
from board import board
from models import Base, Ticket
from sqlalchemy import create_engine
from sqlalchemy.orm import Session


@pytest.fixture
def session():
    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.add_all([Ticket(title="Login", team="web"), Ticket(title="Backup", team="ops")])
        yield session


def test_columns(session):
    assert board(session, "web") == {"ours": ["Login"], "other": ["Backup"]}


def test_closed(session):
    session.add(Ticket(title="Fonts", team="web", status="closed"))
    assert board(session, "web")["ours"] == ["Login"]


def test_new_ticket(session):
    session.add(Ticket(title="Printer"))
    assert board(session, "web")["other"] == ["Backup", "Printer"]
