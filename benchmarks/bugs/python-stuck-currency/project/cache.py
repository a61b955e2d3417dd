import asyncio
import time
from collections import Counter


class AsyncCache:
    def __init__(self, loader, ttl):
        self.loader = loader
        self.ttl = ttl
        self.values = {}
        self.loading = {}
        self.stats = Counter()

    async def get(self, key):
        value, expires = self.values.get(key, (None, 0))
        if expires > time.monotonic():
            self.stats["hits"] += 1
            return value
        if key in self.loading:
            self.stats["shared"] += 1
            return await asyncio.shield(self.loading[key])
        return await self._load(key)

    async def _load(self, key):
        self.loading[key] = asyncio.get_running_loop().create_future()
        try:
            value = await self.loader(key)
        except Exception:
            self.stats["errors"] += 1
            raise
        self.values[key] = (value, time.monotonic() + self.ttl)
        self.loading.pop(key).set_result(value)
        return value
