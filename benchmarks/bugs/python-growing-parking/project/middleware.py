import time

from metrics import registry


def labels_for(scope, status):
    return {"method": scope["method"], "route": scope["path"], "status": status}


class Timing:
    def __init__(self, app):
        self.app = app

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = time.perf_counter()

        async def timed_send(message):
            if message["type"] == "http.response.start":
                histogram = registry.histogram("http_seconds", **labels_for(scope, message["status"]))
                histogram.observe(time.perf_counter() - started)
            await send(message)

        await self.app(scope, receive, timed_send)
