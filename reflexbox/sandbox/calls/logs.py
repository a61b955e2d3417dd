import asyncio
from collections.abc import Collection, Iterator
from dataclasses import asdict
from typing import Any

from reflexbox.sandbox.box import Box
from reflexbox.sandbox.grep import matching_lines
from reflexbox.sandbox.log import Log, shown, streams_of
from reflexbox.sandbox.segment import STREAMS, Segment
from reflexbox.wire.channel import Channel

SHOWN_BYTES = 4000


async def note(box: Box, channel: Channel, text: str, stream: str) -> int:
    box.log.note(text, stream)
    return box.log.newest


async def next_line(box: Box, channel: Channel) -> int:
    return box.log.newest + 1


async def read(
    box: Box,
    channel: Channel,
    after: int | None,
    count: int,
    type: str = "all",
    seen: dict[str, Any] | None = None,
    wait: float = 0,
) -> dict[str, Any]:
    """With `wait`, hold the answer until there is a new line, or the rest differs from what was `seen`."""
    log, streams = box.log, streams_of(type)

    def rest() -> dict[str, Any]:
        unfinished = {name: shown(text[-SHOWN_BYTES:]) for name, text in log.unfinished.items() if name in streams}
        return {"unfinished": unfinished, "app": asdict(box.app.status)}

    if wait:
        await box.news.until(lambda: log.newest > (after or 0) or (seen and seen != rest()), wait)
        await asyncio.sleep(0.002)  # lines come in bursts, and one page for a burst is cheaper than many
    batches, cursor = log.read(after, count, streams)
    return rest() | {
        "batches": [batch._asdict() | {"lines": list(map(shown, batch.lines))} for batch in batches],
        "cursor": cursor,
        "oldest": log.oldest,
        "newest": log.newest,
    }


async def search(
    box: Box, channel: Channel, query: str, regex: bool, type: str, context: int, count: int, after: int = 0
) -> dict[str, Any]:
    """The newest `count` lines past `after` that match, ignoring case."""
    log, total = box.log, 0
    matched: list[int] = []
    for segment in [segment for segment in reversed(log.segments) if segment.end > after + 1]:
        rows = await matching_lines(segment.path, query, regex=regex)
        if segment in log.segments:  # not rotated away meanwhile
            numbers = sorted(segment.first - 1 + row for row in rows)
            found = [number for number in _written_by(segment, numbers, streams_of(type)) if number > after]
            total += len(found)
            matched = (found + matched)[-count:]
    return {"total": total, "matched": matched, "lines": _around(log, matched, context), "oldest": log.oldest}


def _written_by(segment: Segment, numbers: list[int], streams: Collection[str]) -> Iterator[int]:
    if streams == STREAMS or not numbers:
        yield from numbers
        return
    runs = (run for _, run in segment.runs(numbers[0]))
    run, following = next(runs), next(runs, None)
    for number in numbers:
        while following and following.first <= number:
            run, following = following, next(runs, None)
        if STREAMS[run.stream] in streams:
            yield number


def _around(log: Log, matched: list[int], context: int) -> list[dict[str, Any]]:
    lines = {}
    for match in matched:
        first = max(match - context, 1)
        for batch in log.read(first - 1, match + context + 1 - first, STREAMS)[0]:
            for number, line in enumerate(batch.lines, batch.first):
                text = shown(line)[:SHOWN_BYTES]
                lines[number] = {"number": number, "time": batch.time, "stream": batch.stream, "text": text}
    return list(lines.values())
