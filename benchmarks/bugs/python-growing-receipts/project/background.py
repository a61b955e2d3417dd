import asyncio
import logging

log = logging.getLogger(__name__)


class Background:
    def __init__(self):
        self.tasks = set()

    def spawn(self, work):
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.report)

    def report(self, task):
        if not task.cancelled() and task.exception():
            log.error("a background task failed", exc_info=task.exception())

    async def drain(self):
        await asyncio.gather(*self.tasks, return_exceptions=True)
