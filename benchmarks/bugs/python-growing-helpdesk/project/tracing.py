import logging
import uuid
from collections import deque

from flask import g, request

RECENT = deque(maxlen=50)


class ContextFilter(logging.Filter):
    def __init__(self, context):
        super().__init__()
        self.context = context

    def filter(self, record):
        record.context = self.context
        return True


def request_logger(context):
    logger = logging.getLogger(f"helpdesk.request.{context['id']}")
    logger.addFilter(ContextFilter(context))
    return logger


def install(app):
    @app.before_request
    def begin():
        g.request_id = uuid.uuid4().hex
        g.log = request_logger({"id": g.request_id, "url": request.url, "headers": dict(request.headers)})

    @app.after_request
    def finish(response):
        RECENT.append((g.request_id, response.status_code))
        response.headers["X-Request-Id"] = g.request_id
        return response
