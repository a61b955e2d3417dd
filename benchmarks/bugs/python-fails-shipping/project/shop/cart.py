from shop.shipping import cost


def total(items, country):
    goods = sum(cents for cents, _ in items)
    return goods + cost(sum(grams for _, grams in items), country)
