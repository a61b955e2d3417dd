from datetime import date, timedelta

from cache import Cache


def nightly_rates(dog):
    first = date(2027, 3, 1)
    days = [first + timedelta(days=n) for n in range(45)]
    base = 2800 + dog % 5 * 200
    return [{"date": str(d), "cents": base + d.weekday() // 5 * 600} for d in days]


class Quotes:
    def __init__(self, settings):
        self.settings = settings
        self.cache = Cache()

    def for_dog(self, dog):
        rates = self.cache.get(dog)
        if rates is None:
            rates = nightly_rates(dog)
            self.cache.put(dog, rates, self.settings["QUOTE_TTL_MS"])
        return rates
