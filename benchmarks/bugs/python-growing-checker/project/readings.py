import random
from dataclasses import dataclass


@dataclass
class Reading:
    batch: int
    sensor: str
    celsius: float


def load(batch):
    noise = random.Random(batch)
    return [Reading(batch, f"fridge-{number % 25}", noise.gauss(5, 3)) for number in range(600)]
