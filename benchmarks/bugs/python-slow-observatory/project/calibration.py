import random
import statistics
from functools import lru_cache

WIDTH = 400


def exposures(setup):
    rng = random.Random(f"{setup.band}{setup.binning}")
    return [[rng.gauss(1, 0.02) for _ in range(WIDTH)] for _ in range(45)]


@lru_cache(maxsize=16)
def master_flat(setup):
    return [statistics.median(column) for column in zip(*exposures(setup), strict=False)]


def correct(frame):
    flat = master_flat(frame.setup)
    return [value / gain for value, gain in zip(frame.pixels, flat, strict=False)]
