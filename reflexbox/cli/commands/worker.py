"""`reflexbox worker`: take agent runs from Redis."""

import logging
import sys

import click

from reflexbox.errors import Code, Problem
from reflexbox.monitoring import announce, start_logging
from reflexbox.worker.settings import WorkerSettings

log = logging.getLogger(__name__)


@click.command()
def command() -> None:
    """Do the agent's runs for a server that queues them in Redis.

    Needs REFLEXBOX_REDIS_URL, REFLEXBOX_URL and ANTHROPIC_API_KEY.
    """
    settings = WorkerSettings.load()
    start_logging()
    if not settings.redis_url:
        raise Problem(Code.INVALID, "Set REFLEXBOX_REDIS_URL. A server without Redis needs no worker.")
    if not any(settings.slots.values()):
        raise Problem(Code.INVALID, "This worker has no slots. Set REFLEXBOX_CHAT_SLOTS to 1 or more.")
    if settings.lacks_key:
        log.warning("ANTHROPIC_API_KEY is not set, so each run will fail and say so.")
    from reflexbox.worker.service import serve  # takes seconds, which `reflexbox --help` must not pay

    serve(settings.redis_url, settings.slots, ready=lambda: announce("Waiting for runs.", sys.stderr))
