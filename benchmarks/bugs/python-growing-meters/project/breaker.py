import time


class Breaker:
    def __init__(self, threshold=3, cooldown=3600):
        self.threshold = threshold
        self.cooldown = cooldown
        self.failures = 0
        self.retry_at = 0.0
        self.reason = None

    def call(self, function, *args):
        if time.monotonic() < self.retry_at:
            raise self.reason
        try:
            result = function(*args)
        except ConnectionError as error:
            self._record(error)
            raise
        self.failures = 0
        return result

    def _record(self, error):
        self.failures += 1
        self.reason = error
        if self.failures >= self.threshold:
            self.retry_at = time.monotonic() + self.cooldown
