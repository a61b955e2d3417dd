from functools import lru_cache

FIELD = 50_000
MATS = (5, 10, 21.1, 30, 42.2)


@lru_cache(maxsize=8)
def course(name):
    return {"name": name, "kilometres": MATS[-1], "mats": len(MATS)}


def splits(bib):
    pace = 190 + bib * 37 % 260
    return {str(km): round(km * pace) for km in MATS}
