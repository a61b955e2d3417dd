from dataclasses import dataclass

JOURNAL = ["1 card 1250", "2 cash 400", "2 card 3100", "1 cash 90", "3 card 760"]


@dataclass
class Sale:
    till: int
    method: str
    cents: int


def read_sales():
    rows = [line.split() for line in JOURNAL]
    return [Sale(int(till), method, int(cents)) for till, method, cents in rows]


def for_till(sales, till):
    if till is None:
        return sales
    return (sale for sale in sales if sale.till == till)
