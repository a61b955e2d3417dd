import asyncio

from leases import Lease


class Job:
    def __init__(self, track):
        self.track = track
        self.samples = bytes([track % 256]) * 100_000
        self.renewals = 0


async def convert(track):
    job = Job(track)
    async with Lease(job):
        await asyncio.sleep(0.001)
        mono = job.samples[::2]
    return {"track": track, "samples": len(mono)}
