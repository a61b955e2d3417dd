"""What was allocated since the first look and is still alive: where it was made, and the names that lead to it."""

import _tracemalloc
import gc
import sys
from _weakref import ref

from . import allocations, census, leftovers, lines, stacks, values
from .crashes import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MOST_OBJECTS, MOST_MEMBERS = 1_500_000, 500_000
WALK_SECONDS = 8
"""The app runs on meanwhile, and may grow as fast as it is walked."""
ASKED, ONE_IN, LARGE = 300, 29, 4096
"""Asking where an object was made is slow. After so many of a type, the small ones are taken to be like the last."""
SITES, KEYS = 200, 200
LONGEST_CHAIN = 60


def _counts(trace: "Any") -> bool:
    """What an import makes is no growth, and neither is what the probe makes, nor pytest's record of its tests."""
    if not trace or trace[0][0].startswith(stacks.FOLDER):
        return False
    if "/_pytest/" in next((file for file, _ in trace if "/_pytest/" in file or stacks.is_own(file)), ""):
        return False
    return not any(file.startswith(("<frozen importlib", f"{stacks.FOLDER}/orders")) for file, _ in trace)


def _new_bytes(objects: "list[Any]", blocks: "set[int]") -> "Iterator[int]":
    """An old collection counts if its table has the size of one of the new `blocks`, and so has grown."""
    kinds: dict[int, list[Any]] = {}
    for each in objects:
        size = census.size_of(each)
        kind = kinds.setdefault(id(type(each)), [0, False])
        if kind[0] < ASKED or kind[0] % ONE_IN == 0 or size > LARGE:
            trace = _tracemalloc._get_object_traceback(each)
            kind[:] = kind[0] + bool(trace), _counts(trace)
        else:
            kind[0] += 1
        yield size * (kind[1] or (size > LARGE and size - object.__sizeof__(each) in blocks))


class Watcher:
    def __init__(self) -> None:
        self._waiting, self._census = leftovers.waiting(), census.Census()
        self._lines = lines.Watcher() if hasattr(sys, "monitoring") else None
        self._tracing = allocations.Tracing()

    def tick(self) -> None:
        return

    def cancel(self) -> None:
        """As `finish`, without the walk of the heap."""
        self._tracing.stop()
        if self._lines:
            self._lines.finish()

    def finish(self) -> "dict[str, list[Any]]":
        try:
            waiting, ran = leftovers.waiting(), self._lines.finish() if self._lines else {}
            gc.collect()
            tracked, traces = gc.get_objects(), _tracemalloc._get_traces()
            blocks = {size for _, size, trace, *_ in traces if size > LARGE and _counts(trace)}
            steady = self._census.steady()
            heap = Heap(tracked, [ran, waiting, self, self._lines, self._census, steady], blocks)
            begun, balance = list(leftovers.unended(tracked)), heap.leave_out_turnover(steady)
        finally:
            self._tracing.stop()
        sites: dict[Any, list[int]] = {}
        for _, size, trace, *_ in traces:
            site = sites.setdefault(trace, [0, 0])
            site[0] += size
            site[1] += 1
        largest = sorted((each for each in sites.items() if _counts(each[0])), key=lambda each: -each[1][0])[:SITES]
        made = [
            {
                "frames": stacks.told((file, line, "") for file, line in trace),
                "bytes": size,
                "count": count,
                "steady": trace in heap.turnover and size < 3 * balance["replaced"],
            }
            for trace, (size, count) in largest
        ]
        return {
            **ran,
            "sites": made + leftovers.more_waiting(waiting, self._waiting) + begun,
            "keepers": list(heap.keepers()),
            "balances": [balance],
            "unseen": [] if heap.is_whole else ["What keeps some objects alive, since the heap is too large to walk."],
        }


class Heap:
    """Each object under the shortest way to it, from the project's names if there is one."""

    def __init__(self, tracked: "list[Any]", ours: "list[Any]", blocks: "set[int]") -> None:
        self.objects: list[Any] = []
        self.is_whole, self._deadline = True, PACKAGE.now() + WALK_SECONDS
        self.turnover: set[object] = set()
        """The stacks at which objects were made that have replaced others."""
        self._parents: list[int] = []
        self._roots: dict[int, str] = {}
        modules = {name: vars(each) for name, each in list(sys.modules.items()) if type(each) is type(sys)}
        self._seen = {id(each) for each in (*modules.values(), sys.modules, self, vars(self), *ours)}
        ours = [*ours, *(each for each in modules.values() if stacks.FOLDER in str(each.get("__file__")))]
        modules = {name: each for name, each in modules.items() if stacks.FOLDER not in str(each.get("__file__"))}
        own = {name: names for name, names in modules.items() if stacks.is_own(str(names.get("__file__")))}
        frames = [frame for stack in stacks.of_threads().values() for frame in stack]
        frames += [frame for task in stacks.instances("asyncio", "Task") for frame in stacks.of_task(task)]
        calls = [(f"{each.f_code.co_name}()", dict(each.f_locals)) for each in frames]
        libraries = [each for each in modules.items() if each[0] not in own]
        contexts = self._contexts(tracked)
        # A library's class leads to all of that library, by ways that tell less than its own names.
        theirs = modules.keys() - own.keys()
        kinds = (each for each in tracked if issubclass(type(each), type))
        classes = {id(each) for each in kinds if str(vars(each).get("__module__")) in theirs}
        self._seen |= classes
        for roots in (own.items(), calls, contexts, libraries, self._nameless(tracked, ours)):
            self._seen -= classes if roots is libraries else set()
            start = len(self.objects)
            for name, names in roots:
                self._roots[len(self.objects)] = name
                self.objects.append(names)
                self._parents.append(-1)
            self._spread(start)
        self._new = list(_new_bytes(self.objects, blocks))

    def _contexts(self, tracked: "list[Any]") -> "Iterator[tuple[str, Any]]":
        kind = getattr(sys.modules.get("_contextvars"), "Context", None)
        yield "(context variables)", [each for each in tracked if type(each) is kind and id(each) not in self._seen]

    def _nameless(self, tracked: "list[Any]", ours: "list[Any]") -> "Iterator[tuple[str, Any]]":
        """What no name leads to, such as callbacks that the interpreter keeps."""
        rest = [each for each in tracked if id(each) not in self._seen] if self.is_whole else []
        inner = {id(each) for each in gc.get_referents(*rest, *ours) if each is not None}
        yield "(the interpreter)", [each for each in rest if id(each) not in inner]

    def _spread(self, index: int) -> None:
        while index < len(self.objects):
            if len(self.objects) >= MOST_OBJECTS or (index % 64 == 0 and PACKAGE.now() > self._deadline):
                self.is_whole = False
                return
            members = gc.get_referents(self.objects[index])
            self.is_whole &= len(members) <= MOST_MEMBERS
            for child in members[:MOST_MEMBERS]:
                if child is not None and id(child) not in self._seen:
                    self._seen.add(id(child))
                    self.objects.append(child)
                    self._parents.append(index)
            index += 1

    def leave_out_turnover(self, steady: "list[object]") -> "dict[str, int]":
        """New members of these collections have taken the place of older ones. An old member may still have grown."""
        wanted, before = set(map(id, steady)), sum(self._new)
        full = {index for index, each in enumerate(self.objects) if id(each) in wanted}
        replaced = set(full)
        for index, parent in enumerate(self._parents if full else ()):
            if parent in replaced and (parent not in full or self._is_new(index)):
                replaced.add(index)
        new = [index for index in sorted(replaced) if self._new[index]]
        self.turnover = {
            _tracemalloc._get_object_traceback(self.objects[each]) for each in new[:: len(new) // ASKED | 1]
        }
        for index in new:
            self._new[index] = 0
        return {"net": sum(self._new), "replaced": before - sum(self._new)}

    def _is_new(self, index: int) -> bool:
        is_old_table = self._new[index] > LARGE and not _tracemalloc._get_object_traceback(self.objects[index])
        return bool(self._new[index]) and not is_old_table

    def keepers(self) -> "Iterator[dict[str, Any]]":
        """Follows the new bytes down from the roots, to where they spread over many objects."""
        totals = list(self._new)
        children: dict[int, list[int]] = {}
        for index in range(len(totals) - 1, -1, -1):
            if totals[index]:
                children.setdefault(parent := self._parents[index], []).append(index)
                if parent >= 0:
                    totals[parent] += totals[index]
        least = sum(totals[root] for root in children.get(-1, ())) / 10
        ways = [(root, [self._roots[root]]) for root in children.get(-1, ()) if totals[root] >= least]
        while ways:
            index, chain = ways.pop()
            below, holder = children.get(index, []), self.objects[index]
            heavy = [child for child in below if totals[child] >= max(least, totals[index] / 4)]
            # A name that comes round again is a list's link, which would go on and on.
            is_linked = chain[-1][:1] == "." and not chain[-1].endswith("__") and chain.count(chain[-1]) > 2
            is_linked = is_linked and self._kinds_above(index).count(id(type(holder))) > 1  # middleware is unlike
            if heavy and len(chain) < LONGEST_CHAIN and not is_linked:
                ways += [(child, [*chain, _name(holder, self.objects[child], len(chain) == 1)]) for child in heavy]
                continue
            kinds: dict[str, int] = {}
            for child in below:
                kind = _kind(self.objects[child])
                kinds[kind] = kinds.get(kind, 0) + totals[child]
            kind = max(kinds, key=lambda kind: kinds[kind], default="")
            count = sum(_kind(self.objects[child]) == kind for child in below)
            if is_linked:
                chain = chain[: chain.index(chain[-1], chain.index(chain[-1]) + 1) + 1]
            found = {"chain": "".join(chain), "type": type(holder).__name__, "bytes": totals[index]}
            yield dict(found, count=count, of=kind, linked=int(is_linked), **_examples(holder if chain[1:] else None))

    def _kinds_above(self, index: int) -> "list[int]":
        kinds = []
        while (index := self._parents[index]) >= 0:
            kinds.append(id(type(self.objects[index])))
        return kinds


def _examples(holder: "Any") -> "dict[str, Any]":
    """Its last member or keys, and the class of keys that look alike and yet are not equal."""
    base: Any = next((each for each in (dict, set, list) if issubclass(type(holder), each)), None)
    members: Any = list(base.__iter__(holder))[-KEYS:] if base else []
    texts = [values.show(each, 3, 150) for each in members]
    if not texts or texts[-1].startswith("<") or texts[-1].endswith("()"):  # which would tell nothing
        return {}
    name, shown = ("Its last keys", texts[-2:]) if base is dict else ("One of them", texts[-1:])
    found: dict[str, Any] = {"locals": [{"name": name, "value": ", ".join(shown)[:250]}]}
    is_alike = base is not list and 2 * len(set(texts)) < len(texts) and "…" not in texts[-1]
    parts = members[-1] if type(members[-1]) is tuple else members[-1:]
    kinds: Any = (type(each) for each in parts if is_alike and values.fields_of(each))
    if base is dict and type(members[-1]) is ref:
        fields = values.fields_of(list(dict.values(holder))[-1]).items()
        found.update(("holds_key", name) for name, each in fields if each is members[-1]() and each is not None)
    found.update(("unequal", kind.__name__) for kind in kinds if kind.__hash__ is object.__hash__)
    return found


def _kind(member: "Any") -> str:
    function = member.__func__ if type(member).__name__ == "method" else member
    return f"function {function.__name__}" if type(function) is type(_kind) else type(member).__name__


def _name(holder: "Any", child: object, is_scope: bool) -> str:
    if issubclass(type(holder), dict):
        key = next((key for key, value in list(dict.items(holder)) if value is child), None)
        if type(key) is str and key.isidentifier():
            return f".{key}"
        return "" if key is None or is_scope else f"[{values.show(key, 1, 40)[:40]}]"
    if type(holder) in (list, tuple) and not is_scope:
        return next((f"[{index}]" for index, value in enumerate(holder) if value is child), "")
    if type(holder) is type(_name):
        return (
            ".__defaults__" if child is holder.__defaults__ else ".__closure__" if child is holder.__closure__ else ""
        )
    return next((f".{name}" for name, value in values.fields_of(holder).items() if value is child), "")
