import catalogue

LABOUR = 100


def draft(garment, cloth=None, extras=()):
    order = catalogue.template(garment)
    if cloth:
        order["cloth"] = cloth
    for extra in extras:
        if extra not in order["extras"]:
            order["extras"].append(extra)
    return order


def price(order):
    cloth = order["metres"] * catalogue.CLOTH[order["cloth"]]
    extras = sum(catalogue.EXTRAS[name] for name in order["extras"])
    return LABOUR + cloth + extras
