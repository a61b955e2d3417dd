import asyncio
import time

import radio


class Stations:
    def __init__(self, max_age=0.5):
        self.max_age = max_age
        self.readings = {}
        self.lock = asyncio.Lock()

    async def latest(self, name):
        taken, reading = self.readings.get(name, (0, None))
        if reading and time.monotonic() - taken < self.max_age:
            return reading
        async with self.lock:
            reading = await radio.read(name)
            self.readings[name] = (time.monotonic(), reading)
        return reading
