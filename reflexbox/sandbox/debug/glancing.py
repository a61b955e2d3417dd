"""A process takes one debugger. So where the session's has the app, a diagnosis reads its stacks through that."""

from collections import Counter
from contextlib import suppress

from reflexbox.errors import Problem
from reflexbox.sandbox.debug import crashing
from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.debugger import Debugger
from reflexbox.sandbox.debug.target import Halt
from reflexbox.sandbox.news import News

PAUSE_SECONDS = 10
MOST_THREADS, WITH_LOCALS = 300, 20


async def stacks(debugger: Debugger, news: News) -> list[Json]:
    """Each thread's `id` and `frames`. The app runs on afterwards, unless it has come to a stop of its own."""
    if debugger.command or not debugger.targets:
        return []
    was_paused = debugger.stop
    await debugger.pause()
    await news.until(lambda: debugger.stop, PAUSE_SECONDS)
    if not (stop := debugger.stop):
        return []
    try:
        return await _read(stop.halt)
    finally:
        if debugger.stop is stop and not was_paused and stop.report["reason"] == "pause":
            await debugger.move("continue")


async def _read(halt: Halt) -> list[Json]:
    found, places = [], Counter[object]()
    for thread in (await halt.target.threads())[:MOST_THREADS]:
        with suppress(Problem):
            frames = await halt.target.frames(thread["id"])
            own = next((each for each in frames if not each.library), None)
            places[place := own and (own.file, own.line)] += 1
            is_telling = places[place] == 1 and len(places) <= WITH_LOCALS
            told = [await crashing.reported(halt, each, with_locals=is_telling and each is own) for each in frames]
            found.append({"id": thread["id"], "frames": told})
    return found
