from queries import open_tickets, outside, owned_by


def board(session, team):
    columns = {"ours": owned_by(open_tickets(), team), "other": outside(open_tickets(), team)}
    return {name: [ticket.title for ticket in session.scalars(query)] for name, query in columns.items()}
