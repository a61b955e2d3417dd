"""Which waiter waits for which, and the ring of those that wait only for each other."""

from collections import Counter
from dataclasses import dataclass, field

from reflexbox.sandbox.diagnosis.sight import Json

MOST_HOLDERS = 20


@dataclass(eq=False)
class Waiter:
    told: Json
    own: list[Json]
    awaited: list["Waiter"] = field(default_factory=list)
    """Those that hold what it waits for, or are it. Any of them may end its wait."""
    needed: list["Waiter"] = field(default_factory=list)
    """Those that must all end before it goes on."""
    blocked: int = 0
    """How many wait for a lock that it holds."""
    is_idle: bool = False
    side: int = 0
    """Whose request it works for, as `Routes.sides` has that."""

    @property
    def waits(self) -> Json:
        return self.told.get("waits") or {}

    @property
    def holds(self) -> list[Json]:
        return self.told.get("holds") or []

    @property
    def is_main(self) -> bool:
        outermost: str = self.own[-1].get("function", "")
        return outermost.endswith(("main", "<module>")) or self.title == "thread MainThread"

    @property
    def title(self) -> str:
        return " ".join(
            filter(None, [self.told.get("kind", "thread"), str(self.told.get("name") or "").partition(" (")[0][:40]])
        )


class Owners:
    """Those that hold each key, or are it. A key that starts with a slash is the same in every process."""

    def __init__(self, waiters: list[Waiter]) -> None:
        self._owners: dict[object, list[tuple[Waiter, Json]]] = {}
        for each in waiters:
            for held in [*each.holds, *({"key": key} for key in each.told.get("is") or ())]:
                self._owners.setdefault(self._scoped(each, held["key"]), []).append((each, held))

    @staticmethod
    def _scoped(waiter: Waiter, key: object) -> object:
        return key if str(key).startswith("/") else (waiter.told["pid"], key)

    def of(self, waiter: Waiter, key: object) -> list[tuple[Waiter, Json]]:
        return self._owners.get(self._scoped(waiter, key), [])[:MOST_HOLDERS]


def connect(waiters: list[Waiter], owners: Owners) -> None:
    writers = {
        each.waits["key"]: each for each in waiters if each.waits.get("lock") and each.waits.get("shared") is False
    }
    for each in waiters:
        found = _likeliest([pair for pair in owners.of(each, each.waits.get("key")) if _fits(each, *pair)])
        each.awaited = [other for other in found if other is not each] or found
        for other in each.awaited:
            other.blocked += bool(each.waits.get("lock")) and other is not each
        if each.waits.get("shared") and not found and (writer := writers.get(each.waits["key"])):
            each.awaited, each.told = [writer], each.told | {"waits": each.waits | {"queues": 1}}
        each.needed = [other for key in each.told.get("needs") or () for other, _ in owners.of(each, key)]


def _fits(waiter: Waiter, holder: Waiter, held: Json) -> bool:
    """Locks of one name differ when their addresses do, or else their types. Readers do not keep each other out."""
    by = "at" if waiter.waits.get("at") and held.get("at") else "owner"
    kinds = {waiter.waits.get(by), held.get(by)} - {None}
    return len(kinds) < 2 and not (waiter.waits.get("shared") and held.get("shared") and holder is not waiter)


def _likeliest(found: list[tuple[Waiter, Json]]) -> list[Waiter]:
    """A lock that its taker's function never gives back is `loose`: a helper or another thread may have done that."""
    firm = [holder for holder, held in found if not held.get("loose")]
    for holder, held in found:
        if firm and holder not in firm and not (held.get("shared") or held.get("counts")):
            holder.told = holder.told | {"holds": [each for each in holder.holds if each is not held]}
    return firm or [holder for holder, _ in found]


def cycle_in(waiters: list[Waiter]) -> list[Waiter]:
    """One ring. Whoever waits for one that can move is not in it."""
    stuck = {each for each in waiters if (each.awaited or each.needed) and not each.told.get("busy")}
    left = Counter({each: 1 if each.awaited or each.told.get("either") else len(each.needed) for each in stuck})
    behind: dict[Waiter, list[Waiter]] = {}
    for each in stuck:
        for other in each.awaited or each.needed:
            behind.setdefault(other, []).append(each)
    free = [each for each in waiters if each not in stuck]
    while free:
        for each in behind.get(free.pop(), ()):
            left[each] -= 1
            if not left[each]:
                stuck.remove(each)
                free.append(each)
    path: dict[Waiter, int] = {}
    current = next((each for each in waiters if each in stuck), None)
    while current and current not in path:
        path[current] = len(path)
        current = next(each for each in current.awaited or current.needed if each in stuck)
    ring = list(path)[path[current] :] if current else []
    for each, following in zip(ring, [*ring[1:], *ring[:1]], strict=True):
        if not each.awaited:
            each.awaited, each.told = [following], each.told | {"waits": each.waits or {"type": "its tasks"}}
    return ring
