COUPONS = {"FIVE": ("fixed", 500), "TENTH": ("percent", 10)}


def discount(code, cents):
    if code not in COUPONS:
        return 0
    kind, amount = COUPONS[code]
    if kind == "percent":
        amount = cents // 1000 * amount
    return min(amount, cents)
