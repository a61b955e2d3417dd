def walk(source, size=50):
    cursor = 0
    while True:
        rows = source.page(cursor, size)
        if not rows:
            return
        yield from rows
        cursor = rows[-1]["id"]
