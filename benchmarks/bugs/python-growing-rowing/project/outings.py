import random


class Outing:
    def __init__(self, number, strokes):
        self.number = number
        self.strokes = strokes


def load(number):
    rng = random.Random(number)
    strokes = [(rng.uniform(1.8, 2.6), rng.uniform(8, 11)) for _ in range(240)]
    return Outing(number, strokes)
