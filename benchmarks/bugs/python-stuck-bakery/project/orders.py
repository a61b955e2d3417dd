from db import pool


def has_stock(conn, item, count):
    row = conn.execute("select count from stock where item = ?", (item,)).fetchone()
    return row is not None and row[0] >= count


def place(item, count):
    conn = pool.acquire()
    if not has_stock(conn, item, count):
        return None
    try:
        conn.execute("update stock set count = count - ? where item = ?", (count, item))
        return conn.execute("insert into orders values (?, ?)", (item, count)).lastrowid
    finally:
        pool.release(conn)
