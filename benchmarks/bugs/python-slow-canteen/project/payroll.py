from app import open_ledger

SUBSIDY = 2500


def deductions(ledger):
    result = {}
    for badge, name in ledger.staff():
        result[name] = max(0, ledger.spent(badge) - SUBSIDY)
    return result


if __name__ == "__main__":
    rows = deductions(open_ledger())
    print(len(rows), "deductions,", sum(rows.values()) / 100, "in total")
