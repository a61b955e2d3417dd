import sqlite3


class TripStore:
    def __init__(self):
        self.conn = sqlite3.connect(":memory:")
        self.conn.row_factory = sqlite3.Row
        self.conn.execute("create table trips (id integer primary key, tram, km)")

    def add(self, tram, km):
        self.conn.execute("insert into trips (tram, km) values (?, ?)", (tram, km))

    def count(self):
        return self.conn.execute("select count(*) from trips").fetchone()[0]

    def page(self, cursor, size):
        query = "select * from trips where id >= ? order by id limit ?"
        return self.conn.execute(query, (cursor, size)).fetchall()
