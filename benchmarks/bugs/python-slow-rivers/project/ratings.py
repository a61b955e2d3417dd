import bisect
import random
from functools import lru_cache

STEPS = 4000
MAX_STAGE = 4.0


def manning(width, slope, depth):
    area = width * depth
    radius = area / (width + 2 * depth)
    return area * radius ** (2 / 3) * slope**0.5 / 0.035


class Curve:
    def __init__(self, width, slope):
        self.stages = [MAX_STAGE * step / STEPS for step in range(1, STEPS + 1)]
        self.flows = [manning(width, slope, stage) for stage in self.stages]

    def flow(self, stage):
        return self.flows[min(bisect.bisect_left(self.stages, stage), STEPS - 1)]


@lru_cache(maxsize=32)
def curve_for(gauge):
    survey = random.Random(gauge)
    return Curve(width=survey.uniform(4, 30), slope=survey.uniform(0.0005, 0.004))
