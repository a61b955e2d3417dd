"""What the app logs and prints."""

import sys
from contextlib import suppress
from functools import lru_cache
from typing import Any

from reflexbox_sdk.link import link

LEVELS = ((40, "error"), (30, "warn"), (20, "info"))


@lru_cache
def levels(logging: Any) -> None:
    """Note each logging call. A handler of ours would turn `basicConfig` off, and miss what does not propagate."""
    passes = logging.Logger.filter

    def filter(logger: object, record: Any) -> object:
        if passed := passes(logger, record):
            with suppress(Exception):  # a bad format string is for the app's own handler to report
                level = next((name for least, name in LEVELS if record.levelno >= least), "debug")
                if link.admits("console", level):
                    link.record("console", level, record.getMessage(), {"logger": record.name})
        return passed

    logging.Logger.filter = filter


def output() -> None:
    """Send all that is printed, where no supervisor is reading this process's pipes."""
    for name in ("stdout", "stderr"):
        with suppress(AttributeError):  # there is no such stream, or it cannot be changed
            _copy(name, getattr(sys, name))


def _copy(name: str, stream: Any) -> None:
    original = stream.write

    def write(text: str) -> object:
        written = original(text)
        link.print(name, text)
        return written

    stream.write = write
