import pandas


def load():
    numbers = range(30_000)
    return pandas.DataFrame({"account": [f"A{n % 2500}" for n in numbers], "cents": [n % 97 for n in numbers]})


def entries_of(ledger, account):
    return ledger[ledger["account"] == account]
