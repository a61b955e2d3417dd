import math
from array import array

WIDTH, HEIGHT = 32, 24


class ThermalFrame:
    def __init__(self, bay, tick, pixels):
        self.bay = bay
        self.tick = tick
        self.pixels = pixels


def capture(bay, tick):
    base = 21 + 3 * math.sin(tick / 50 + len(bay))
    return ThermalFrame(bay, tick, array("d", (base + (n % WIDTH) / 20 for n in range(WIDTH * HEIGHT))))
