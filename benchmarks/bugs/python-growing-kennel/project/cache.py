import threading
import time


class Cache:
    def __init__(self):
        self.entries = {}
        self.lock = threading.Lock()

    def get(self, key):
        deadline, value = self.entries.get(key, (0, None))
        return value if deadline > time.monotonic() else None

    def put(self, key, value, ttl):
        now = time.monotonic()
        with self.lock:
            for old in [k for k, entry in self.entries.items() if entry[0] <= now]:
                del self.entries[old]
            self.entries[key] = (now + ttl, value)
