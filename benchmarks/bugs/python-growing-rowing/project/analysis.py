from functools import cached_property


class Analysis:
    def __init__(self, outing):
        self.outing = outing

    @cached_property
    def seconds(self):
        return sum(duration for duration, _ in self.outing.strokes)

    @cached_property
    def metres(self):
        return sum(length for _, length in self.outing.strokes)
