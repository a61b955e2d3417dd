"""The state, records and totals of the app's latest start. They are bounded, held in memory, and masked when read."""

import asyncio
import json
import time
from collections import deque
from typing import Any

from reflexbox.sandbox import secrets
from reflexbox.sandbox.app import App
from reflexbox.sandbox.crashes.store import Crashes
from reflexbox.sandbox.crashes.tidying import secrets_in
from reflexbox.sandbox.inside.processes import Json, Processes
from reflexbox.sandbox.journal import Journal
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.probes.channel import Probe, Probes

CATEGORIES = ("console", "http", "gc", "eventLoop", "error", "state", "span", "event", "log")
ROUTINE = ("gc", "eventLoop")
"""Their records arrive all the time, so a reader who names no category gets only the slow ones."""
TOTALS = ("http_in", "http_out", "gc", "skipped")
KEPT = 500
"""Records of each category, and as many again of its errors, so that no flood pushes out what matters."""
MAX_KEYS = 200
MAX_STATE_BYTES = 2**16
MAX_DATA_BYTES = 2**12
TELL_SECONDS = 1


def _bounded(value: object, limit: int) -> object:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return value if len(text) <= limit else f"{secrets.mask_text(text[:limit])}…"


class Inside:
    def __init__(
        self, processes: Processes, app: App, crashes: Crashes, log: Log, journal: Journal, probes: Probes
    ) -> None:
        self._app, self._crashes, self._log, self._journal = app, crashes, log, journal
        self._telling: asyncio.TimerHandle | None = None
        self._untold: set[str] = set()
        self.processes = processes
        self.expect({})
        probes.listeners |= {"record": self._add, "state": self._set, "totals": self._count, "output": self._print}

    def expect(self, env: dict[str, str]) -> None:
        """The app starts."""
        self._secrets = secrets_in(env)
        self._state: Json = {}
        self._records: dict[tuple[str, bool], deque[Json]] = {}
        self._counted: dict[Probe, dict[str, dict[str, float]]] = {}
        self._totals: dict[str, dict[str, float]] = {}
        self._full = False

    def state(self) -> Json:
        return dict(self.masked(self._state))

    def records(self, count: int, category: str | None) -> list[Json]:
        """The newest, oldest first."""
        found = [record for kept in self._records.values() for record in kept] + self._as_records()
        if category:
            found = [record for record in found if record["category"] == category]
        else:
            found = [record for record in found if record["category"] not in ROUTINE or record["level"] != "debug"]
        return list(self.masked(sorted(found, key=lambda record: record["time"])[-count:]))

    def summary(self) -> Json:
        delays = self._records.get(("eventLoop", False))
        return {"totals": self._totals, "event_loop": delays[-1]["data"] if delays else None}

    def masked(self, value: Any, name: str = "") -> Any:
        if secrets.looks_secret(name) and value and value is not True:
            return secrets.MASK
        if isinstance(value, dict):
            return {self.masked(key): self.masked(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.masked, value))
        if not isinstance(value, str):
            return value
        return secrets.mask_text(secrets.without(self._secrets, value)).encode(errors="replace").decode()

    def _as_records(self) -> list[Json]:
        """Errors are in the crash store already, with their locals."""
        return [
            {"category": "error", "level": "error", "message": crash["title"], "time": crash["last_at"]}
            | {"data": {"crash": crash["id"]} | {name: crash[name] for name in ("origin", "place", "count")}}
            for crash in self._crashes.kept.values()
            if crash["start"] == self._app.status.starts
        ]

    def _add(self, probe: Probe, message: Json) -> None:
        category, level = CATEGORIES[CATEGORIES.index(message["category"])], str(message["level"])[:20]
        record = {"category": category, "level": level, "message": str(message["message"])[:4000]}
        facts = {"time": float(message["time"]), "data": _bounded(message.get("data"), MAX_DATA_BYTES)}
        self._records.setdefault((category, level == "error"), deque(maxlen=KEPT)).append(record | facts)

    def _set(self, probe: Probe, message: Json) -> None:
        key, value = str(message["key"])[:200], _bounded(message.get("value"), MAX_STATE_BYTES)
        if "value" not in message:
            self._state.pop(key, None)
        elif key in self._state and self._state[key] == value:
            return
        elif key in self._state or len(self._state) < MAX_KEYS:
            self._state[key] = value
        else:
            if not self._full:
                self._log.note(f"The app's state has {MAX_KEYS} keys, so new ones are left out")
            self._full = True
            return
        change = {"message": key, "time": time.time(), "data": {key: value}}
        self._add(probe, {"category": "state", "level": "debug", **change})
        if len(self._untold) < MAX_KEYS:
            self._untold.add(key)
        self._telling = self._telling or asyncio.get_running_loop().call_later(TELL_SECONDS, self._tell)

    def _tell(self) -> None:
        """Only the names: reading the values takes a grant."""
        self._journal.emit("state", {"keys": self.masked(sorted(self._untold))})
        self._untold, self._telling = set(), None

    def _count(self, probe: Probe, message: Json) -> None:
        """A process sends its own totals so far. The app's outlive it, so they grow by the difference."""
        self._counted = {each: seen for each, seen in self._counted.items() if not each.closed.is_set()}
        before = self._counted.setdefault(probe, {})
        for name in message["totals"].keys() & TOTALS:
            sent, total = message["totals"][name], self._totals.setdefault(name, {})
            for field in ("count", "failed", "total_ms"):
                total[field] = total.get(field, 0) + sent[field] - before.get(name, {}).get(field, 0)
            total["max_ms"] = max(total.get("max_ms", 0), sent["max_ms"])
            before[name] = sent
        self.processes.known[probe].serves = "http_in" in before

    def _print(self, probe: Probe, message: Json) -> None:
        stream = "stdout" if message["stream"] == "stdout" else "stderr"
        self._log.write(stream, message["text"].encode(errors="replace"))
