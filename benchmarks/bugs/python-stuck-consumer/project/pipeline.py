import asyncio


class Pipeline:
    def __init__(self):
        self.rows, self.total = asyncio.Queue(), 0

    async def consume(self):
        while True:
            row = await self.rows.get()
            if not row:
                continue
            self.total += int(row)
            self.rows.task_done()

    async def run(self, rows):
        consumer = asyncio.create_task(self.consume())
        for row in rows:
            self.rows.put_nowait(row)
        await self.rows.join()
        consumer.cancel()
        return self.total
