import math
from functools import lru_cache

ZONES = 200
STEPS_PER_KILO = 4
MAX_KILOS = 30


def band_price(contract, zone, step):
    distance = 1 + math.log1p(zone) / 4
    return round((contract.base_cents + 11 * step) * distance * contract.multiplier)


@lru_cache(maxsize=32)
def rate_card(contract):
    steps = range(MAX_KILOS * STEPS_PER_KILO + 1)
    return [[band_price(contract, zone, step) for step in steps] for zone in range(ZONES)]


def price(contract, parcel):
    if parcel.kilos > MAX_KILOS:
        raise ValueError(f"{parcel.reference} is too heavy")
    return rate_card(contract)[parcel.zone][math.ceil(parcel.kilos * STEPS_PER_KILO)]
