from ledger import entries_of


def statements(ledger):
    found = {}
    for account in ledger["account"].unique():
        entries = entries_of(ledger, account)
        found[account] = f"{account}: {entries['cents'].sum() / 100:.2f}"
    return found
