import csv


def tidy(row):
    return {name.strip().lower(): value.strip() for name, value in row.items()}


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        rows = [tidy(row) for row in csv.DictReader(file)]
    return [row for row in rows if any(row.values())]
