from collections import Counter, deque

from breaker import Breaker
from headend import build_request


class Collector:
    def __init__(self, headends):
        self.links = [(headend, Breaker()) for headend in headends]
        self.latest = {}
        self.outcomes = Counter()
        self.problems = deque(maxlen=50)

    def poll(self, headend, breaker, meter, cycle):
        request = build_request(meter, cycle)
        try:
            self.latest[meter] = breaker.call(headend.read, request)
        except ConnectionError as error:
            self.problems.append(f"{meter}: {error}")
            return "missed"
        return "read"

    def sweep(self, cycle):
        for headend, breaker in self.links:
            for meter in headend.meters:
                self.outcomes[self.poll(headend, breaker, meter, cycle)] += 1
