from bisect import bisect_left

BOUNDS = [0.0001 * 1.1**n for n in range(128)]


class Histogram:
    def __init__(self):
        self.buckets = [0] * (len(BOUNDS) + 1)
        self.total = 0.0

    def observe(self, value):
        self.buckets[bisect_left(BOUNDS, value)] += 1
        self.total += value


class Registry:
    def __init__(self):
        self.series = {}

    def histogram(self, name, **labels):
        key = (name, *sorted(labels.items()))
        if key not in self.series:
            self.series[key] = Histogram()
        return self.series[key]

    def snapshot(self):
        return {str(key): {"count": sum(h.buckets), "sum": h.total} for key, h in self.series.items()}


registry = Registry()
