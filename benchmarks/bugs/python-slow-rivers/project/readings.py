import math
from dataclasses import dataclass

GAUGES = [f"G{number:03d}" for number in range(1, 41)]


@dataclass(frozen=True)
class Reading:
    gauge: str
    hour: int
    stage: float


def hourly(hours):
    for hour in range(hours):
        for position, gauge in enumerate(GAUGES):
            yield Reading(gauge, hour, 1.2 + 0.6 * math.sin(hour / 9 + position))
