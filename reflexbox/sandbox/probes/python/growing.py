"""What was allocated since the first look and is still alive: where it was made, and the names that lead to it."""

import _tracemalloc
import gc
import sys
import time

from . import stacks, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

FRAMES = 30
MOST_OBJECTS = 1_500_000
WALK_SECONDS = 8
"""The app runs on meanwhile, and may grow as fast as it is walked."""
SITES = 200
LONGEST_CHAIN = 12
BUILT_IN: "Any" = type(object.__sizeof__)


def _counts(trace: "Any") -> bool:
    """What an import makes is no growth, and neither is what the probe makes."""
    if not trace or trace[0][0].startswith(stacks.FOLDER):
        return False
    return not any(file.startswith(("<frozen importlib", f"{stacks.FOLDER}/orders")) for file, _ in trace)


class Watcher:
    def __init__(self) -> None:
        self._was_tracing = _tracemalloc.is_tracing()
        _tracemalloc.start(FRAMES)

    def tick(self) -> None:
        return

    def finish(self) -> "dict[str, list[Any]]":
        try:
            gc.collect()
            traces = _tracemalloc._get_traces()
            heap = Heap()
        finally:
            if not self._was_tracing:
                _tracemalloc.stop()
        sites: dict[Any, list[int]] = {}
        for _, size, trace, *_ in traces:
            site = sites.setdefault(trace, [0, 0])
            site[0] += size
            site[1] += 1
        largest = sorted((each for each in sites.items() if _counts(each[0])), key=lambda each: -each[1][0])[:SITES]
        return {
            "sites": [
                {"frames": stacks.told((file, line, "") for file, line in trace), "bytes": size, "count": count}
                for trace, (size, count) in largest
            ],
            "keepers": list(heap.keepers()),
            "unseen": [] if heap.is_whole else [f"What keeps objects past the first {len(heap.objects):,} alive."],
        }


class Heap:
    """Each object under the shortest way to it, from the project's names if there is one."""

    def __init__(self) -> None:
        self.objects: list[Any] = []
        self.is_whole, self._deadline = True, time.monotonic() + WALK_SECONDS
        self._parents: list[int] = []
        self._roots: dict[int, str] = {}
        modules = {name: vars(each) for name, each in list(sys.modules.items()) if type(each) is type(sys)}
        modules = {name: names for name, names in modules.items() if not name.startswith("_reflexbox")}
        own = {name: names for name, names in modules.items() if stacks.is_own(str(names.get("__file__")))}
        frames = [frame for stack in stacks.of_threads().values() for frame in stack]
        frames += [frame for task in stacks.instances("asyncio", "Task") for frame in stacks.of_task(task)]
        calls = [(f"{each.f_code.co_name}()", dict(each.f_locals)) for each in frames]
        self._seen = {id(each) for each in (*modules.values(), sys.modules, self, vars(self))}
        for roots in (own.items(), calls, [each for each in modules.items() if each[0] not in own]):
            start = len(self.objects)
            for name, names in roots:
                self._roots[len(self.objects)] = name
                self.objects.append(names)
                self._parents.append(-1)
            self._spread(start)
        counted: dict[Any, bool] = {}
        self._new = []
        for each in self.objects:
            trace = _tracemalloc._get_object_traceback(each)
            if trace not in counted:
                counted[trace] = _counts(trace)
            sizer: Any = type(each).__sizeof__
            self._new.append((sizer if type(sizer) is BUILT_IN else object.__sizeof__)(each) if counted[trace] else 0)

    def _spread(self, index: int) -> None:
        while index < len(self.objects):
            if len(self.objects) >= MOST_OBJECTS or (index % 64 == 0 and time.monotonic() > self._deadline):
                self.is_whole = False
                return
            for child in gc.get_referents(self.objects[index]):
                if id(child) not in self._seen:
                    self._seen.add(id(child))
                    self.objects.append(child)
                    self._parents.append(index)
            index += 1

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
            if heavy and len(chain) < LONGEST_CHAIN:
                ways += [(child, [*chain, _name(holder, self.objects[child], len(chain) == 1)]) for child in heavy]
                continue
            kinds: dict[str, int] = {}
            for child in below:
                kind = type(self.objects[child]).__name__
                kinds[kind] = kinds.get(kind, 0) + totals[child]
            kind = max(kinds, key=lambda kind: kinds[kind], default="")
            count = sum(type(self.objects[child]).__name__ == kind for child in below)
            found = {"chain": "".join(chain), "type": type(holder).__name__, "bytes": totals[index]}
            yield dict(found, count=count, of=kind)


def _name(holder: "Any", child: object, is_scope: bool) -> str:
    if issubclass(type(holder), dict):
        key = next((key for key, value in list(dict.items(holder)) if value is child), None)
        if type(key) is str and key.isidentifier():
            return f".{key}"
        return "" if key is None or is_scope else f"[{values.show(key, 1, 40)[:40]}]"
    if type(holder) in (list, tuple):
        return next((f"[{index}]" for index, value in enumerate(holder) if value is child), "")
    if type(holder) is type(_name):
        return (
            ".__defaults__" if child is holder.__defaults__ else ".__closure__" if child is holder.__closure__ else ""
        )
    return next((f".{name}" for name, value in values.fields_of(holder).items() if value is child), "")
