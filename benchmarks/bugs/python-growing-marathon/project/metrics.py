from collections import defaultdict

BUCKETS = 500


class Histogram:
    def __init__(self):
        self.counts = [0] * BUCKETS
        self.total = 0.0

    def observe(self, seconds):
        self.counts[min(int(seconds * 1000), BUCKETS - 1)] += 1
        self.total += seconds


class Registry:
    def __init__(self):
        self._series = defaultdict(Histogram)

    def observe(self, labels, seconds):
        self._series[labels].observe(seconds)

    def export(self):
        return {" ".join(key): {"count": sum(h.counts), "seconds": h.total} for key, h in self._series.items()}


registry = Registry()
