from statistics import fmean
from weakref import WeakKeyDictionary

_profiles = WeakKeyDictionary()


class Profile:
    def __init__(self, frame):
        self.mean = fmean(frame.pixels)
        self.peak = max(frame.pixels)
        self.origin = frame

    def spread(self):
        return self.peak - self.mean


def profile(frame):
    if frame not in _profiles:
        _profiles[frame] = Profile(frame)
    return _profiles[frame]
