import copy

SETTINGS = {
    "base_cents": 4000,
    "zone_cents": 750,
    "electric_percent": 30,
    "streets": {f"street-{n}": {"zone": n % 5, "hours": [8, 18]} for n in range(900)},
}


def setting(name):
    return copy.deepcopy(SETTINGS)[name]


def zone_of(street):
    return SETTINGS["streets"][street]["zone"]
