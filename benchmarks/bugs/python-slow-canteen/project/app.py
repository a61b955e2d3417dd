from ledger import Ledger
from schema import connect


def open_ledger(people=2600):
    conn = connect()
    staff = [(f"EMP{n:05}", f"Employee {n}") for n in range(people)]
    conn.executemany("insert into staff values (?, ?)", staff)
    meals = []
    for day in range(1, 22):
        for badge, _ in staff:
            scanned = badge.lower() if day % 2 else badge
            meals.append((scanned, day, 350 + day * 10))
    conn.executemany("insert into meals values (null, ?, ?, ?)", meals)
    return Ledger(conn)


if __name__ == "__main__":
    ledger = open_ledger()
    people = ledger.staff()
    print(len(people), "staff")
