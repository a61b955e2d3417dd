import asyncio

RENEW_SECONDS = 3600


class Lease:
    def __init__(self, job):
        self.job = job
        self.running = True
        self.task = None

    async def renew(self):
        while self.running:
            self.job.renewals += 1
            await asyncio.sleep(RENEW_SECONDS)

    async def __aenter__(self):
        self.task = asyncio.create_task(self.renew())
        return self

    async def __aexit__(self, *details):
        self.running = False
