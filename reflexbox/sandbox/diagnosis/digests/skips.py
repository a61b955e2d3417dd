"""Why a line that was due did not run: the source shows the ways past it, and the watch which of them were taken."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from os.path import dirname
from typing import NamedTuple

from reflexbox.sandbox.crashes.tidying import errors_in
from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import title
from reflexbox.sandbox.diagnosis.digests.causes import LIKELIER, LIKELY, POSSIBLE, STRONG, WITNESSED, Cause, scaled
from reflexbox.sandbox.diagnosis.digests.history import History
from reflexbox.sandbox.diagnosis.digests.names import ASSIGNS, DECLARES, Names
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.project import Place, Project, frame_at, indent, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

MOST = 6
"""Of the lines that match one pattern."""
REMOVED = 0.9
"""What is left of a weight for each call or counter in between."""
ALWAYS = re.compile(r"\s*(\} )?(finally|defer)\b|.*\.finally\(")
HANDS_ON = re.compile(r"\s*((async )?with|return)\b")
TRIES = re.compile(r"\s*try\b|.*\.then\(.*\{$")
BOUNDED = re.compile(r"\s*(while|for) (?!.*\b(in|of|range)\b).* [<>]=? ")
CATCHES = re.compile(r"\s*(\} )?(except|catch)\b|[\s})]*\.catch\(")
COUNTS = (r"\b{}(--| -= | = [fF]alse)", r"\b{}(\+\+| \+= | = [tT]rue)")


class Duty(NamedTuple):
    pattern: str
    """Matches the lines that do it."""
    purpose: str
    """Follows "which would"."""
    since: str = ""
    """Matches the lines that make it due."""


class Skips:
    def __init__(self, sight: Sight, project: Project) -> None:
        self.project, self.history = project, History(sight, project)
        self.missed = {project.place(each): each["of"] for each in sight.missed}
        """By a line that listened too late, the class of its emitter."""
        self._known = set(filter(self.history.knows, self.history.ran))
        errors = (error for each in (*sight.failures[:MOST], *sight.swallowed) for error in errors_in(each["error"]))
        self._waiting = {where(frame) for each in sight.waiters for frame in project.own(each["frames"])}
        self._raised = [(title(each), list(map(where, project.own(each.get("frames") or [])))) for each in errors]

    def origins(self, frames: list[Json]) -> Origins:
        """Through the lines that ran, where all of them are known."""
        return Origins(frames, self._known, self.project, knows=self.history.knows)

    def find(self, pattern: str, near: Iterable[str], like: Place | None = None) -> list[Place]:
        """Those that may have run first, and those of the `near` files. Not where a function of that name is defined.
        If any are in the class of the line that they should be `like`, only those."""
        matches = re.compile(pattern).search
        found = (at for at, text in self.project.all_lines(near) if matches(text) and not source.defines(text, pattern))
        places = list(islice(found, 20 * MOST))
        return sorted(source.kin(places, like, self.project) if like else places, key=self.history.is_dead)[:MOST]

    def of(self, duty: Duty, places: Iterable[Place], depth: int = 2) -> Iterator[Cause]:
        """The ways past these lines, past the calls of their functions, and past the counts that they hang on."""
        for place in places:
            yield from self.past(duty, place)
            for other, found in self._needed(duty, place) if depth else ():
                yield from scaled(self.of(other, found, depth - 1), REMOVED) if len(found) < MOST else ()

    def unpaired(self, duty: Duty, near: list[str], *, is_sure: bool = False) -> Iterator[Cause]:
        """From each line that makes it due. Unless it `is_sure` that they are a pair, some function has both."""
        project, text = self.project, self.project.text
        since = re.compile(duty.since).search
        lines = (at for at, each in project.all_lines(near) if since(each) and not self.history.is_dead(at))
        takers = [at for at in lines if not (source.defines(text(at), duty.since) or HANDS_ON.match(text(at)))]
        givers = {taker: self._later(duty, taker) for taker in takers[: 5 * MOST]}
        for taker, places in givers.items() if is_sure or any(givers.values()) else ():
            if self._is_even(taker, places):
                continue
            if not places:
                yield Cause(STRONG * 0.95, taker, f"nothing after this in its function would {duty.purpose}")
            for place in places:
                yield from self.past(duty, place)
                if text(place).lstrip().startswith("defer") and source.scopes(place, project)[1:]:
                    yield Cause(STRONG, place, f"would {duty.purpose}, but only after the whole loop")

    def _is_even(self, taker: Place, givers: list[Place]) -> bool:
        """Whether it was counted that all it took was given back. A `defer` is counted before it does so."""
        times, is_deferred = self.history.times, any("defer " in self.project.text(each) for each in givers)
        return self.history.counts(taker) and not is_deferred and times[taker] <= sum(times[each] for each in givers)

    def _later(self, duty: Duty, taker: Place) -> list[Place]:
        after = self._after(taker, source.head(taker, self.project))
        return [each for each in after if re.search(duty.pattern, self.project.text(each))]

    def _needed(self, duty: Duty, place: Place) -> Iterator[tuple[Duty, list[Place]]]:
        start, lines = source.head(place, self.project), list(self.project.within([place[0]]))
        if name := source.function_name(self.project.text(start)):
            callers = [each for each in self.calls(name, place[0]) if each not in self._waiting]
            yield duty._replace(pattern=source.calls(name)), callers
        tests = (text for line, text in self.project.body(start) if line <= place[1] and source.CONDITION.match(text))
        own = (ASSIGNS.match(text) for _, text in self.project.body(start) if DECLARES.search(text))
        local = set(re.findall(source.NAME, " ".join(found[1] for found in own if found)))
        for name in (each for each in dict.fromkeys(re.findall(r"[A-Za-z_]\w+", " ".join(tests))) if each not in local):
            for steps in (each.format(name) for each in COUNTS):
                if found := [at for at, text in lines if name in text and re.search(steps, text)]:
                    yield Duty(steps, f"change `{name}`, and so {duty.purpose}"), found
                    break

    def calls(self, name: str, near: str) -> list[Place]:
        """Go keeps a name that starts with a small letter within its package."""
        found = Names.of(self.project, [near]).calls.get(name, [])
        is_private = near.endswith(".go") and name[:1].islower()
        return [each for each in found if not is_private or dirname(each[0]) == dirname(near)]

    def past(self, duty: Duty, place: Place) -> Iterator[Cause]:
        """Within the line's own function."""
        text, blocks = self.project.text, list(source.around(place, self.project))
        is_deferred = text(place).lstrip().startswith("defer ")
        is_sure = any(ALWAYS.match(text(each)) for each in [*([] if is_deferred else [place]), *blocks])
        if is_sure or self.history.is_dead(place):
            yield from self._before_try(duty, place, blocks)
            return
        start = next((each for each in blocks if source.CLOSURE.search(text(each))), [place, *blocks][-1])
        before = [(place[0], line) for line in range(start[1], place[1])]
        due = [each for each in before if duty.since and re.search(duty.since, text(each))]
        first = [start, *due][-1]
        past = f"past line {place[1]}, which would {duty.purpose}"
        between = [each for each in before if each > first]
        for way in self._exits(duty, between, blocks):
            test = source.condition(way, self.project)
            if not (test[1] == first[1] + 1 and "err != nil" in text(test)):  # then nothing was taken
                yield self.history.weighed(Cause(STRONG, way, f"can go {past}"))
        if start != place and start != blocks[-1]:  # a callback, which must first be handed over
            yield from scaled(self.past(duty, start), REMOVED)
        if is_deferred:
            return
        yield from self._exceptions(between, blocks, past)
        if due and any(re.search(r"\w\(|\b(yield|await)\b", text(each)) for each in between):
            for each in [each for each in between if re.search(r"\b(yield|await)\b", text(each))][:1]:
                yield Cause(POSSIBLE * 1.02, each, f"an error or a cancellation here goes {past}")
            yield Cause(POSSIBLE, first, f"an error after this goes {past}")
            yield Cause(POSSIBLE, place, f"would {duty.purpose}, but not after an error", is_due=True)
        own_loop = [place] if source.LOOP.match(text(place)) else []
        is_only = sum(bool(re.search(duty.pattern, each)) for _, each in self.project.body(start)) == 1
        for block in (each for each in [*own_loop, *blocks] if each >= first):
            if TRIES.match(text(block)):
                yield from (Cause(LIKELY, each, f"an error goes {past}") for each in self.handlers(duty.pattern, block))
            elif source.LOOP.match(text(block)) and not ([block] == blocks[:1] and BOUNDED.match(text(block))):
                ends = (each for each in self._after(place, block) if self._leaves(each))
                yield from (
                    self.history.weighed(Cause(LIKELY, each, f"ends the loop, and goes {past}")) for each in ends
                )
            elif is_only and source.CONDITION.match(text(block)):
                guards = self._guard(block, f"line {place[1]}, which would {duty.purpose}")
                yield from scaled(guards, 1 if block == blocks[0] else REMOVED)

    def _leaves(self, place: Place) -> bool:
        text = source.code(place, self.project)
        return bool(re.search(r"\b(return|break)\b", text)) and not source.NO_STATEMENT.match(text)

    def _before_try(self, duty: Duty, place: Place, blocks: list[Place]) -> Iterator[Cause]:
        """A `finally` does not cover what stands between the line that makes it due and its `try`."""
        text = self.project.text
        for last in (each for each in blocks if duty.since and "finally" in text(each)):
            above = [(last[0], line) for line in range(blocks[-1][1], last[1])]
            tries = [each for each in above if TRIES.match(text(each)) and indent(text(each)) == indent(text(last))]
            due = [each for each in above if tries and each < tries[-1] and re.search(duty.since, text(each))]
            between = [each for each in above if due and due[-1] < each < tries[-1]]
            past = f"past line {place[1]}, which would {duty.purpose}"
            for way in self._exits(duty, between, blocks):
                yield self.history.weighed(Cause(STRONG, way, f"can go {past}"))
            yield from self._exceptions(between, blocks, past)

    def _guard(self, test: Place, guarded: str) -> Iterator[Cause]:
        yield Cause(LIKELIER, test, f"decides on {guarded}")
        for place in self.origins([frame_at(test)]).makers()[:2]:
            yield Cause(POSSIBLE, place, f"feeds the test before {guarded}")

    def _after(self, place: Place, block: Place) -> list[Place]:
        return [(place[0], line) for line, _ in self.project.body(block) if line > place[1]]

    def _exceptions(self, between: list[Place], blocks: list[Place], past: str) -> Iterator[Cause]:
        for error, stack in self._raised:
            for left in (each for each in stack if each in between):
                tries = (each for each in source.around(left, self.project) if TRIES.match(self.project.text(each)))
                if all(each in blocks for each in tries) and ".catch(" not in self.project.text(left):
                    yield Cause(WITNESSED, left, f"raised {error}, and so went {past}")
                    yield Cause(STRONG, stack[0], f"raised {error}")

    def _exits(self, duty: Duty, between: list[Place], blocks: list[Place]) -> Iterator[Place]:
        """Not those of an inner loop or function, nor one whose own block does the duty."""
        text = self.project.text
        for place in between:
            if leaves := source.EXIT.search(source.code(place, self.project)):
                outer = list(source.around(place, self.project))
                loop = next((each for each in outer if source.LOOP.match(text(each))), None)
                is_inner = any(source.opens_function(text(each)) and each not in blocks for each in outer)
                block = (text(each) for each in between if source.condition(place, self.project) <= each <= place)
                if not (is_inner or any(re.search(duty.pattern, each) for each in block)):
                    yield from [place] if leaves[2] not in ("continue", "break") or loop in blocks else []

    def handlers(self, pattern: str, tried: Place) -> Iterator[Place]:
        """Those in which no line matches, or with none the line that tries."""
        text, found = self.project.text, []
        for line in range(tried[1] + 1, len(self.project.lines(tried[0])) + 1):
            if (each := text((tried[0], line))).strip() and indent(each) <= indent(text(tried)):
                if CATCHES.match(each):
                    found.append((tried[0], line))
                elif each.strip(" \t})"):
                    break
        for handler in found or [tried]:
            lines = [text(handler), *(each for _, each in self.project.body(handler))]
            if not (found and re.search(pattern, "\n".join(lines))):
                yield handler
