class Ledger:
    def __init__(self, conn):
        self.conn = conn

    def staff(self):
        return self.conn.execute("select badge, name from staff").fetchall()

    def spent(self, badge):
        query = "select sum(cents) from meals where badge = ? collate nocase"
        return self.conn.execute(query, (badge,)).fetchone()[0] or 0
