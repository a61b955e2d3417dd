from collections import defaultdict, deque
from statistics import fmean

from analysis import profile


class Controller:
    def __init__(self, target):
        self.target = target
        self.vents = {}
        self.fans = {}
        self._recent = defaultdict(lambda: deque(maxlen=20))

    def step(self, frame):
        recent = self._recent[frame.bay]
        recent.append(profile(frame).mean)
        self.vents[frame.bay] = max(0, min(100, round((fmean(recent) - self.target) * 30)))
        self.fans[frame.bay] = profile(frame).spread() > 1.5
