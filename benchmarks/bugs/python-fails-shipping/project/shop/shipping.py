ZONES = {"de": 400, "fr": 600, "us": 1500}


def cost(grams, country):
    cents = ZONES[country]
    if grams > 2000:
        extra = (grams - 2000) // 100
        cents += extra * 200
    if country == "us":
        cents += 300
    return cents
