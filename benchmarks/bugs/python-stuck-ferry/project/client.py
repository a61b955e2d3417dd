import asyncio
import itertools

from wire import Frame, decode, encode


class HarbourClient:
    def __init__(self, reader, writer):
        self._writer = writer
        self._numbers = itertools.count(1)
        self._pending = {}
        self.notices = []
        self._pump = asyncio.create_task(self._read(reader))

    @classmethod
    async def connect(cls, host, port):
        return cls(*await asyncio.open_connection(host, port))

    async def _read(self, reader):
        async for line in reader:
            frame = decode(line)
            if waiter := self._pending.pop(frame.number, None):
                waiter.set_result(frame.body["value"])
            else:
                self.notices.append(frame.body)

    async def call(self, verb, **body):
        number = next(self._numbers)
        reply = self._pending[number] = asyncio.get_running_loop().create_future()
        self._writer.write(encode(Frame(number, verb, body)))
        await self._writer.drain()
        return await reply

    async def close(self):
        self._writer.close()
        await self._pump
