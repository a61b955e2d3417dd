"""The log of the server and of the workers."""

import json
import logging
from datetime import UTC, datetime
from typing import TextIO

from pythonjsonlogger.json import JsonFormatter

from reflexbox.monitoring.settings import LogSettings


def start_logging() -> None:
    """The level is for our own messages: at `info`, libraries would log URLs and a job's arguments."""
    settings, handler = LogSettings.load(), logging.StreamHandler()
    if settings.log_format == "json":
        names = {"levelname": "level", "name": "logger", "exc_info": "traceback"}
        handler.setFormatter(JsonFormatter(["levelname", "name", "message"], rename_fields=names, timestamp="time"))
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("reflexbox").setLevel(settings.log_level.upper())
    logging.captureWarnings(True)


def announce(message: str, stream: TextIO) -> None:
    """Say that we are up, whatever the level, and without breaking a log of JSON."""
    line = {"level": "INFO", "logger": "reflexbox", "message": message, "time": datetime.now(UTC).isoformat()}
    print(json.dumps(line) if LogSettings.load().log_format == "json" else message, file=stream, flush=True)
