"""Go, Rust, .NET and a debugged Node report no locals when they crash. The debugger's stop supplies them."""

from contextlib import suppress
from pathlib import PurePath

from reflexbox.errors import Problem
from reflexbox.files.languages import language_of_file
from reflexbox.sandbox.crashes.stacks import FORMATS
from reflexbox.sandbox.crashes.store import Crashes
from reflexbox.sandbox.debug import values
from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.target import Frame, Halt

FRAMES_WITH_LOCALS = 6


async def record(crashes: Crashes, halt: Halt, words: str) -> None:
    own = [frame for frame in halt.frames if not frame.library]
    language = language_of_file(own[0].file or "") if own else None
    if language in (*FORMATS, "node"):
        frames = [await _reported(halt, frame, with_locals=frame in own[:FRAMES_WITH_LOCALS]) for frame in halt.frames]
        kind, _, message = words.partition(": ")
        error = {"type": kind, "message": message, "frames": frames}
        crashes.add_half({"language": language, "origin": "uncaught", "error": error}, printed=False)


async def _reported(halt: Halt, frame: Frame, *, with_locals: bool) -> Json:
    """As a crash has its frames."""
    found = []
    with suppress(Problem):
        raws = await values.scope(halt.target, frame) if with_locals else []
        found = await values.described(halt.target, raws[: values.MAX_LOCALS])
    return {
        "file": frame.file and str(PurePath(halt.target.root, frame.file)),
        "line": frame.line,
        "function": frame.name,
        "locals": [{"name": each.name, "value": each.value} for each in found],
    }
