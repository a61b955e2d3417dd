from models import Ticket
from sqlalchemy import select


def open_tickets():
    return select(Ticket).where(Ticket.status == "open").order_by(Ticket.id)


def owned_by(statement, team):
    return statement.where(Ticket.team == team)


def outside(statement, team):
    return statement.where(Ticket.team != team)
