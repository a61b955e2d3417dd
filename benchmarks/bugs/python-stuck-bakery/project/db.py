import queue
import sqlite3

URI = "file:bakery?mode=memory&cache=shared"


class Pool:
    def __init__(self, size):
        self.idle = queue.Queue()
        for _ in range(size):
            self.idle.put(sqlite3.connect(URI, uri=True, check_same_thread=False))

    def acquire(self):
        return self.idle.get()

    def release(self, conn):
        conn.commit()
        self.idle.put(conn)


pool = Pool(4)


def setup():
    conn = pool.acquire()
    conn.execute("create table stock (item text primary key, count integer)")
    conn.execute("create table orders (item text, count integer)")
    conn.executemany("insert into stock values (?, ?)", [("rye", 10), ("bun", 80)])
    pool.release(conn)
