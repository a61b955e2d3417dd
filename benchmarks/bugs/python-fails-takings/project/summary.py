from collections import Counter


def by_method(sales):
    totals = Counter()
    for sale in sales:
        totals[sale.method] += sale.cents
    return dict(totals)


def largest(sales):
    return max(sale.cents for sale in sales)


def summarise(sales):
    totals = by_method(sales)
    if not totals:
        return {}
    return {**totals, "largest": largest(sales)}
