import time

from flask import g, request
from prometheus_client import Histogram

LATENCY = Histogram("latency_seconds", "Time to answer", ["method", "route"])


def install(app):
    @app.before_request
    def begin():
        g.began = time.monotonic()

    @app.after_request
    def record(response):
        route = request.path
        LATENCY.labels(request.method, route).observe(time.monotonic() - g.began)
        return response
