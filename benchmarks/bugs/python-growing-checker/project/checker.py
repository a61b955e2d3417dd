class Checker:
    warnings = []

    def __init__(self, limits):
        self.limits = limits

    def warn(self, reading, problem):
        self.warnings.append({"reading": reading, "text": f"{reading.sensor} is {problem}: {reading.celsius:.1f}"})

    def accept(self, reading):
        low, high = self.limits
        if reading.celsius < low:
            self.warn(reading, "too cold")
        elif reading.celsius > high:
            self.warn(reading, "too warm")
        return low <= reading.celsius <= high

    def latest(self, count):
        return [warning["text"] for warning in self.warnings[-count:]]
