import time

from metrics import registry


def labels(scope):
    return scope["method"], scope["path"]


class Timing:
    def __init__(self, app):
        self.app = app

    async def __call__(self, scope, receive, send):
        started = time.perf_counter()
        try:
            await self.app(scope, receive, send)
        finally:
            if scope["type"] == "http":
                registry.observe(labels(scope), time.perf_counter() - started)
