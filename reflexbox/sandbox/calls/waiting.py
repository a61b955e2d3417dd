import asyncio
import time
from dataclasses import asdict
from typing import Any

from reflexbox.sandbox.box import Box
from reflexbox.sandbox.grep import matching
from reflexbox.sandbox.log import shown
from reflexbox.wire.channel import Channel

PAGE_LINES = 100_000
APP_STREAMS = ("stdout", "stderr")
LOOK_SECONDS = 0.1


class Search:
    """Reads each line of the app's once, and a prompt that has no newline whenever it changes."""

    def __init__(self, box: Box, pattern: str, after: int) -> None:
        self._box, self._pattern, self._cursor = box, pattern, after
        self._prompts: dict[str, bytes] | None = None

    async def find(self) -> dict[str, Any] | None:
        log = self._box.log
        end = log.newest
        while self._cursor < end or self._prompts != log.unfinished:
            batches, self._cursor = log.read(self._cursor, PAGE_LINES, APP_STREAMS)
            lines = [
                (number, batch.time, batch.stream, line)
                for batch in batches
                for number, line in enumerate(batch.lines, batch.first)
            ]
            self._prompts = dict(log.unfinished)
            if self._cursor >= log.newest:
                lines += [(log.newest + 1, time.time(), stream, text) for stream, text in self._prompts.items()]
            for index in await matching([line for *_, line in lines], self._pattern):
                number, when, stream, line = lines[index]
                return {"number": number, "time": when, "stream": stream, "text": shown(line)}
            if self._cursor >= end:
                break
        return None


async def until(
    box: Box,
    channel: Channel,
    wait: float,
    pattern: str | None = None,
    port: int | None = None,
    after: int | None = None,
    through_exit: bool = False,
) -> dict[str, Any]:
    """Also ends when the debugger pauses the app and, unless `through_exit`, when it has exited."""
    deadline = time.monotonic() + wait
    search = Search(box, pattern, box.app.status.first_line - 1 if after is None else after) if pattern else None
    endings = {"paused": "stop"} | ({} if through_exit else {"exited": "exit"})
    while True:
        status = box.app.status  # taken first, so that an app's last lines are searched before its exit is reported
        line = await search.find() if search else None
        ports = await box.ports.look()
        outcome = "pattern" if line else "port" if port in ports else endings.get(status.state)
        if outcome or (left := deadline - time.monotonic()) <= 0:
            return {"outcome": outcome or "timeout", "line": line, "ports": sorted(ports), "app": asdict(status)}
        if search or port:
            await asyncio.sleep(min(left, LOOK_SECONDS))
        else:
            await box.news.until(lambda: box.app.status.state in endings, left)
