"""What a watch waits for. Each kind takes a cursor, and gives the next one with what it saw in between."""

import asyncio
import itertools
import time
from typing import Any

from reflexbox.sandbox.box import Box
from reflexbox.sandbox.calls.waiting import APP_STREAMS, PAGE_LINES
from reflexbox.sandbox.grep import matching
from reflexbox.wire.channel import Channel

LOOK_SECONDS = 0.25

Seen = tuple[Any, list[Any]]


async def _pattern(box: Box, after: int | None, pattern: str, regex: bool, **_: object) -> Seen:
    """Our own notices are not searched, so a watch never fires on what Reflexbox says about it."""
    end = box.log.newest
    found: list[int] = []
    if after is None:
        await matching([b""], pattern, regex=regex)  # which refuses a bad pattern
    while after is not None and after < end:
        batches, after = box.log.read(after, PAGE_LINES, APP_STREAMS)
        numbers = [number for batch in batches for number in range(batch.first, batch.first + len(batch.lines))]
        lines = [line for batch in batches for line in batch.lines]
        found += [numbers[index] for index in await matching(lines, pattern, regex=regex)]
    return end if after is None else after, found


async def _crash(box: Box, after: float | None, pattern: str | None, **_: object) -> Seen:
    now, moment = time.time(), "first_at" if pattern == "new" else "last_at"
    return now, [crash["id"] for crash in box.crashes.kept.values() if crash[moment] > (after or now)]


async def _metric(box: Box, after: float | None, metric: str, threshold: float, **_: object) -> Seen:
    """Only a crossing counts: a value that stays high fires once."""
    samples = list(box.meter.samples)
    if after is None or not samples:
        return after or 0, []  # a new watch has seen nothing, so a value that is high already is a crossing
    high = [sample["start"] if sample[metric] > threshold else None for sample in samples]
    if not after:
        return samples[-1]["time"], [samples[-1][metric]] if high[-1] else []
    crossed = (now and now != before for before, now in itertools.pairwise([None, *high]))
    found = [sample[metric] for sample in itertools.compress(samples, crossed) if sample["time"] > after]
    return samples[-1]["time"], found


async def _breakpoint(box: Box, after: list[Any] | None, pattern: str, **_: object) -> Seen:
    stop = box.debugger.stop and box.debugger.stop.report
    if not stop or stop["breakpoint"] != pattern:
        return after or [], []
    hit = [box.app.status.started_at, stop["number"]]
    return hit, [stop["number"]] if hit != after else []


KINDS: dict[str, Any] = {"pattern": _pattern, "crash": _crash, "metric": _metric, "breakpoint": _breakpoint}


async def look(box: Box, channel: Channel, kind: str, after: Any, wait: float = 0, **watch: Any) -> dict[str, Any]:
    """With no cursor, this gives the one for now."""
    deadline = time.monotonic() + wait
    while True:
        after, seen = await KINDS[kind](box, after, **watch)
        if seen or time.monotonic() >= deadline:
            return {"cursor": after, "count": len(seen), "first": seen[0] if seen else None}
        await asyncio.sleep(LOOK_SECONDS)


async def samples(box: Box, channel: Channel, after: float = 0) -> list[dict[str, float]]:
    return [sample for sample in box.meter.samples if sample["time"] > after]
