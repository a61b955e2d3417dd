import asyncio


class Coalescer:
    def __init__(self, load):
        self.load = load
        self.pending = {}

    async def get(self, key):
        if key in self.pending:
            return await asyncio.shield(self.pending[key])
        future = asyncio.get_running_loop().create_future()
        self.pending[key] = future
        try:
            value = await self.load(key)
        except LookupError:
            return None
        future.set_result(value)
        del self.pending[key]
        return value
