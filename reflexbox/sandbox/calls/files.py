import asyncio
import difflib
import errno
import itertools
import os
import re
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from reflexbox.errors import Code, Problem
from reflexbox.files.folder import STAGE, date_after
from reflexbox.files.trees import readable
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.crashes.tidying import LIBRARY_FOLDERS
from reflexbox.sandbox.git import ignored
from reflexbox.sandbox.grep import grep
from reflexbox.sandbox.texts import TextFile, occurrences, replaced
from reflexbox.wire.channel import Channel

MAX_FILE_BYTES = 32 * 2**20
PAGE_BYTES = 2**20
MAX_ENTRIES = 5000
MAX_REPLACEMENTS = 100_000
NAMED_LINES = 10
HINT_SECONDS = 1
_THREAD = ThreadPoolExecutor(1)

P = ParamSpec("P")
T = TypeVar("T")


def _off_the_loop(call: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """A large file holds up no other call. One thread does them all, so two edits of a file never overlap."""

    @wraps(call)
    async def run(*args: P.args, **params: P.kwargs) -> T:
        return await asyncio.wrap_future(_THREAD.submit(call, *args, **params))

    return run


def _load(path: Path, name: str) -> TextFile:
    if not path.is_file():  # opening a named pipe would never return
        hint = "is not a file" if path.exists() else "does not exist"
        code = Code.INVALID if path.exists() else Code.NOT_FOUND
        raise Problem(code, f"{name} {hint}. list_directory shows what is there.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Problem(Code.TOO_LARGE, f"{name} is over {MAX_FILE_BYTES >> 20} MiB. Use search_files or the shell.")
    if (file := TextFile(name, data := path.read_bytes())).binary:
        raise Problem(Code.INVALID, f"{name} is binary, or UTF-16 with no byte order mark ({len(data)} bytes).")
    return file


def _save(path: Path, data: bytes) -> None:
    """A write that fails part way leaves the old file whole."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "It is a folder", str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{STAGE}{os.urandom(4).hex()}")
    try:
        draft.write_bytes(data)
        if path.exists():
            draft.chmod(path.stat().st_mode)
            date_after(draft, path)
        else:
            draft.chmod(0o644)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@_off_the_loop
def read(box: Box, channel: Channel, path: str, offset: int, limit: int) -> dict[str, Any]:
    found = box.sources.find(path)
    lines = _load(found, path).shown().splitlines()
    wanted = [line[:PAGE_BYTES] for line in lines[offset - 1 : offset - 1 + limit]]
    sizes = itertools.accumulate(map(len, wanted))
    page = [line.decode(errors="replace") for line, size in zip(wanted, sizes, strict=True) if size <= PAGE_BYTES]
    return {"path": box.sources.name(found), "offset": offset, "total_lines": len(lines), "lines": page}


@_off_the_loop
def write(box: Box, channel: Channel, path: str, content: str) -> bool:
    """Returns whether the file is new. One that is not keeps its encoding and its kind of line end."""
    found = box.workspace.resolve(path)
    new = not found.exists()
    is_text = found.is_file() and found.stat().st_size <= MAX_FILE_BYTES
    _save(found, TextFile(path, found.read_bytes() if is_text else b"").rewritten(content))
    return new


@_off_the_loop
def edit(box: Box, channel: Channel, path: str, old: str, new: str, everywhere: bool) -> list[int]:
    """Returns the line of each replacement. Every byte outside them stays, and so does the kind of line end."""
    found = box.workspace.resolve(path)
    file = _load(found, path)
    text, most = file.text(), MAX_REPLACEMENTS if everywhere else NAMED_LINES
    spans = list(itertools.islice(occurrences(text, old, overlapping=not everywhere), most + 1))
    gaps = (text.count("\n", *gap) for gap in itertools.pairwise([0, *(start for start, _ in spans)]))
    lines = [count + 1 for count in itertools.accumulate(gaps)]
    if not lines:
        raise Problem(Code.NOT_FOUND, f"old_string is not in {path}.{_nearest(file.shown(), old)} Nothing was changed.")
    if len(lines) > 1 and not everywhere:
        times = f"over {most}" if len(lines) > most else len(lines)
        raise Problem(
            Code.CONFLICT,
            f"old_string is in {path} {times} times (lines {', '.join(map(str, lines[:most]))}). "
            "Add the lines around it, or set replace_all. Nothing was changed.",
        )
    if len(lines) > most or len(lines) * (len(new) - len(old)) > MAX_FILE_BYTES:
        limit = f"{most:,} replacements that add {MAX_FILE_BYTES >> 20} MiB"
        raise Problem(Code.TOO_LARGE, f"An edit may make at most {limit}. Use the shell. Nothing was changed.")
    _save(found, file.encoded(replaced(text, spans, new), new))
    return lines


def _nearest(data: bytes, old: str) -> str:
    lines = [line[:200] for line in data.decode(errors="replace").split("\n", 5000)[:5000]]
    close = difflib.get_close_matches(old.strip("\r\n").partition("\n")[0][:200], lines, 1)
    return f" The nearest is line {lines.index(close[0]) + 1}: {close[0].rstrip()!r}." if close else ""


async def entries(box: Box, channel: Channel, path: str) -> dict[str, Any]:
    with os.scandir(box.sources.find(path)) as scan:
        found = sorted(scan, key=lambda entry: (not entry.is_dir(follow_symlinks=False), entry.name))
    return {"total": len(found), "entries": [_describe(entry) for entry in found[:MAX_ENTRIES]]}


def _describe(entry: os.DirEntry[str]) -> dict[str, Any]:
    kind = "link" if entry.is_symlink() else "folder" if entry.is_dir() else "file"
    return {"name": readable(entry.name), "kind": kind, "size": entry.stat(follow_symlinks=False).st_size}


async def search(
    box: Box,
    channel: Channel,
    pattern: str,
    path: str,
    glob: str | None,
    regex: bool,
    ignore_case: bool,
    count: int,
) -> dict[str, Any]:
    found = box.sources.find(path)
    found.stat()
    top = box.workspace.root if found.is_relative_to(box.workspace.root) else found.parent
    inside = found.relative_to(top)
    # What is installed is ignored too, and is searched by naming it.
    is_own = top == box.workspace.root and LIBRARY_FOLDERS.isdisjoint(inside.parts)
    ignoring = ["--exclude-standard"] if is_own and not (inside.parts and await ignored(top, [str(inside)])) else []
    globs = _alternatives(glob) if glob and found.is_dir() else []
    scopes = [f":(glob){inside / '**' / each}" for each in globs] or [f":(literal){inside}"]
    options = ["-I", "-P" if regex else "-F", *(["-i"] if ignore_case else [])]
    if not (output := await grep(top, pattern, ["-n", *options, *ignoring], scopes)) and ignoring:
        scopes += [f":(glob,exclude)**/{name}/**" for name in LIBRARY_FOLDERS]
        with suppress(Problem):  # what is ignored may be huge, and the answer stands without it
            names = (await grep(top, pattern, ["-l", *options], scopes, HINT_SECONDS)).split(b"\0")[:-1]
            return {"total": 0, "matches": [], "ignored": [readable(os.fsdecode(name)) for name in names[:count]]}
    rows = re.finditer(rb"([^\0]*)\0(\d+)\0([^\n]*)\n", output)
    matches = [
        {
            "path": box.sources.name(top / os.fsdecode(row[1])),
            "line": int(row[2]),
            "text": row[3][:500].decode(errors="replace").rstrip(),
        }
        for row in itertools.islice(rows, count)
    ]
    return {"total": output.count(b"\n"), "matches": matches}


def _alternatives(glob: str) -> list[str]:
    """Git knows no braces. One pair is expanded, as in `*.{py,html}`."""
    found = re.fullmatch(r"([^{]*)\{([^{}]*,[^{}]*)\}(.*)", glob)
    return [found[1] + each + found[3] for each in found[2].split(",")] if found else [glob]
