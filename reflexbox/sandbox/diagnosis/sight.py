"""All that was seen of one tree of processes."""

from dataclasses import dataclass, field, fields
from typing import Any

Json = dict[str, Any]
MOST_ITEMS = 50_000


@dataclass
class Sight:
    waiters: list[Json] = field(default_factory=list)
    locks: list[Json] = field(default_factory=list)
    """In a database: the statement that is `waiting`, and the `last` statement and `state` of who holds the lock."""
    transactions: list[Json] = field(default_factory=list)
    """The `last` statement and `state` of each connection that may have SQLite's lock."""
    pipes: list[Json] = field(default_factory=list)
    """Each `program` that cannot write to a `stream` of its own."""
    file_locks: list[Json] = field(default_factory=list)
    """Each `file` whose lock is waited for, and its `holder` if that is another process."""
    children: list[Json] = field(default_factory=list)
    """The `command` that a Node process with these `arguments` runs and waits for."""
    missed: list[Json] = field(default_factory=list)
    caches: list[Json] = field(default_factory=list)
    samples: list[Json] = field(default_factory=list)
    repeats: list[Json] = field(default_factory=list)
    sites: list[Json] = field(default_factory=list)
    keepers: list[Json] = field(default_factory=list)
    balances: list[Json] = field(default_factory=list)
    """Of a process: the bytes that are new and have `replaced` older ones, and the rest, which is its `net` growth."""
    opened: list[Json] = field(default_factory=list)
    """The `name` of a file or a kind of descriptor, and the `count` of those that are new."""
    runs: list[Json] = field(default_factory=list)
    modules: list[Json] = field(default_factory=list)
    trail: list[Json] = field(default_factory=list)
    returns: list[Json] = field(default_factory=list)
    turns: list[Json] = field(default_factory=list)
    swallowed: list[Json] = field(default_factory=list)
    failures: list[Json] = field(default_factory=list)
    """Crash reports."""
    unseen: list[str] = field(default_factory=list)
    seconds: float = 0
    whole: bool = False
    """Its processes were watched from their start."""
    loaded: tuple[str, ...] = ()
    """If so, the files of which any line ran, in a test or not."""
    asked: tuple[str, ...] = ()
    """The paths of the requests that the diagnosis is about."""
    code: int | None = None
    """Its command's exit code."""
    killed: bool = False
    """Its command's time ran out."""
    grown: int = 0
    """Bytes of resident memory."""
    crowding: float = 0
    """The share of its computing that was a wait for a core."""

    @property
    def lacks_a_process(self) -> bool:
        return any("process" in each.lower() for each in self.unseen)

    def take(self, message: Json, pid: int) -> None:
        for name in LISTS:
            kept, items = getattr(self, name), message.get(name) or ()
            kept += [str(each) if name == "unseen" else each | {"pid": pid} for each in items[: MOST_ITEMS - len(kept)]]

    def join(self, other: "Sight") -> None:
        for name in LISTS:
            getattr(self, name).extend(getattr(other, name))
        self.grown += other.grown
        self.seconds = max(self.seconds, other.seconds)


LISTS = [each.name for each in fields(Sight) if each.default_factory is list]
