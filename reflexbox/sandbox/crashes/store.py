"""The session's crashes: repeats grouped, the newest kept on the volume. `models/crashes.py` has their shape."""

import asyncio
import json
import time
import zlib
from collections import deque
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from reflexbox.sandbox.app import App
from reflexbox.sandbox.crashes import Json
from reflexbox.sandbox.crashes.reading import Reader
from reflexbox.sandbox.crashes.tidying import Tidying, errors_in, secrets_in
from reflexbox.sandbox.journal import Journal
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.probes.channel import Probes
from reflexbox.sandbox.workspace import Workspace

KEPT = 50
TELL_SECONDS = 0.3
"""News waits this long, so that it follows the app's own traceback and a storm is told in batches."""
REFRESH_SECONDS = 1
"""A repeat that comes sooner than this after the example that we hold is only counted."""
REQUESTS = 200
NOTED_PER_START = 20
PRINTING_SECONDS = 2
NOTED_LOCALS = 10


def culprit(error: Json) -> Json | None:
    """The project's innermost frame."""
    return next((frame for each in errors_in(error) for frame in each["frames"] if not frame["library"]), None)


def summary(crash: Json) -> Json:
    return {name: value for name, value in crash.items() if name != "error"}


def _signature(error: Json) -> int:
    """Messages hold ids and the depth of a recursion varies, so neither counts."""
    places = [
        (each.get("type"), sorted({f"{frame.get('file')}:{frame.get('line')}" for frame in each.get("frames") or ()}))
        for each in errors_in(error)
    ]
    return zlib.crc32(ascii(sorted(set(map(ascii, places)))).encode())


def _has_locals(error: Json) -> bool:
    return any(frame.get("locals") for each in errors_in(error) for frame in each.get("frames") or ())


class Crashes:
    def __init__(
        self, folder: Path, workspace: Workspace, app: App, log: Log, journal: Journal, probes: Probes
    ) -> None:
        self._workspace, self._app, self._log, self._journal, self._probes = workspace, app, log, journal, probes
        self._folder = folder
        self._untold: set[int] = set()
        self._unnoted: list[Json] = []
        self._noted = 0
        self._cwd = workspace.root
        self._half: tuple[int, bool] | None = None
        self._secrets: set[str] = set()
        self._requests = deque[tuple[int, float, str]](maxlen=REQUESTS)
        """The signature, time and path of the latest repeats. A path may hold a secret, so they are not stored."""
        self._timer: asyncio.TimerHandle | None = None
        self._readers = {stream: Reader(partial(self.add_half, printed=True)) for stream in ("stdout", "stderr")}
        saved = []
        for path in self._folder.glob("*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError):  # an app can write here
                crash = json.loads(path.read_bytes())
                saved.append((float(crash["last_at"]), int(crash["id"]), int(path.stem), crash))
        self.kept: dict[int, Json] = {signature: crash for _, _, signature, crash in sorted(saved)}
        """By signature, the newest last."""
        self._last_id = max((number for _, number, _, _ in saved), default=0)
        probes.listeners["crash"] = self._hear

    def expect(self, cwd: Path, env: dict[str, str]) -> None:
        """The app starts."""
        self._cwd = cwd
        self._secrets = secrets_in(env)
        self._noted, self._half = 0, None

    def take_output(self, stream: str, data: bytes) -> None:
        """Log what the app printed, and read it too, since Go, Rust and .NET print their crashes."""
        self._log.write(stream, data)
        self._readers[stream].feed(data)

    def _hear(self, _: object, report: Json) -> None:
        """Under the debugger, Node's probe leaves the locals to it."""
        if report.get("half"):
            self.add_half(report, printed=True)
        else:
            self.add(report)

    def add(self, report: Json) -> int:
        """Returns the crash's signature."""
        now, start = time.time(), self._app.status.starts
        signature = _signature(report["error"])
        known = self.kept.get(signature)
        again = bool(known and known["start"] == start)
        if known and again and not self._is_better(report, known):
            crash = known
        else:
            crash = self._example(report) | {"start": start, "example_at": now}
        count = max(1, min(int(report.get("count") or 1), 10**9))
        if known:
            crash |= {"id": known["id"], "first_at": known["first_at"], "count": known["count"] + count}
        else:
            self._last_id += 1
            crash |= {"id": self._last_id, "first_at": now, "count": count}
        self.kept.pop(signature, None)
        self.kept[signature] = crash | {"last_at": now}
        self._requests += [(signature, now, str(report["request"]))] if report.get("request") else []
        self._untold.add(signature)
        if len(self.kept) > KEPT:
            self._forget(next(iter(self.kept)))
        if not again and (self._noted < NOTED_PER_START or crash["origin"] == "uncaught"):
            self._noted += 1
            self._unnoted = [*self._unnoted[-NOTED_PER_START:], crash]
        self._timer = self._timer or asyncio.get_running_loop().call_later(TELL_SECONDS, self._tell)
        return signature

    def add_half(self, report: Json, *, printed: bool) -> None:
        """The runtime prints a crash and the debugger stops it, in either order. One has the words, one the locals."""
        half, self._half = self._half, None
        first = self.kept.get(half[0]) if half and half[1] != printed else None
        second = first and self._example(report)
        if not (half and first and second and first["place"] == second["place"]):
            self._half = self.add(report), printed
            return
        words, values = (second, first) if printed else (first, second)
        seen = {(frame["file"], frame["line"]): frame["locals"] for frame in reversed(values["error"]["frames"])}
        for frame in words["error"]["frames"]:
            frame["locals"] = seen.pop((frame["file"], frame["line"]), [])
        first |= {name: words[name] for name in ("title", "thread", "error")}
        self._untold.add(half[0])
        self._tell()

    def last_printed(self) -> str | None:
        """The title of a crash that the app has just printed."""
        if child := self._app.child:
            child.drain()
        self.settle()
        crash = self.kept.get(self._half[0]) if self._half and self._half[1] else None
        return crash["title"] if crash else None

    def since(self, moment: float) -> list[Json]:
        """The newest first."""
        return list(takewhile(lambda crash: crash["last_at"] >= moment, reversed(self.kept.values())))

    def with_requests(self, moment: float) -> list[Json]:
        """Those `since` then, with the `requests` in which they came, and the `request` of their example."""
        found = []
        for crash in self.since(moment):
            paths = {at: path for signature, at, path in self._requests if self.kept.get(signature) is crash}
            recent = [path for at, path in paths.items() if at >= moment]
            found.append(crash | {"requests": recent, "request": paths.get(crash["example_at"])})
        return found

    def catch_up(self) -> None:
        """Take in what the probes and the pipes hold. A printed crash follows once it is whole."""
        self._probes.drain()
        if child := self._app.child:
            child.drain()

    async def hear_out(self) -> None:
        """Wait a moment for the rest of a crash that the app is printing."""
        deadline = time.monotonic() + PRINTING_SECONDS
        while any(each.is_amid for each in self._readers.values()) and time.monotonic() < deadline:
            await asyncio.sleep(0.02)

    def settle(self) -> None:
        """The app has ended or stopped: take in and tell all that it reported."""
        self._probes.drain()
        for reader in self._readers.values():
            reader.finish()
        self._tell()

    def _is_better(self, report: Json, known: Json) -> bool:
        stale = time.time() - known["example_at"] >= REFRESH_SECONDS or report.get("origin") != known["origin"]
        stale |= bool(report.get("renews"))
        return stale and _has_locals(report["error"]) >= _has_locals(known["error"])

    def _example(self, report: Json) -> Json:
        error = Tidying(self._workspace.root, self._cwd, report["error"], self._secrets).error(report["error"])
        frame = culprit(error)
        labels = {name: str(report.get(name) or "")[:100] for name in ("language", "origin", "thread")}
        return {name: text.encode(errors="replace").decode() for name, text in labels.items()} | {
            "title": ": ".join(filter(None, [error["type"], error["message"].partition("\n")[0][:200]])),
            "place": frame and f"{frame['file']}:{frame['line']}",
            "pid": int(report.get("pid") or 0) or None,
            "error": error,
        }

    def _forget(self, signature: int) -> None:
        del self.kept[signature]
        self._untold.discard(signature)
        with suppress(OSError):
            (self._folder / f"{signature}.json").unlink()

    def _tell(self) -> None:
        if self._timer:
            self._timer.cancel()
        unnoted, untold, self._unnoted, self._untold, self._timer = self._unnoted, self._untold, [], set(), None
        for crash in unnoted:
            self._log.note(_digest(crash))
        for signature in [signature for signature in self.kept if signature in untold]:
            crash = self.kept[signature]
            with suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / f"{signature}.json").write_text(json.dumps(crash))
            self._journal.emit("crash", summary(crash))


def _digest(crash: Json) -> str:
    """For the log, and so the terminal: what the app's own traceback leaves out."""
    lines = [f"Crash {crash['id']}: {crash['title']}"]
    if frame := culprit(crash["error"]):
        lines.append(f"  {crash['place']} in {frame['function']}")
        lines += [f"  > {line['text'].strip()}" for line in frame["source"] if line["number"] == frame["line"]]
        for variable in frame["locals"][:NOTED_LOCALS]:
            text = " ".join(f"{variable['name']} = {variable['value']}".splitlines())
            lines.append(f"    {text[:120]}{'…' if len(text) > 120 else ''}")
    return "\n".join(lines)
