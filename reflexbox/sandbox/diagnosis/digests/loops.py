"""Of one that computes or sleeps without end: the loop that it stands in, and what that loop's end hangs on."""

import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests.causes import LIKELY, POSSIBLE, SEEN, STRONG, WEAK, Cause, scaled
from reflexbox.sandbox.diagnosis.digests.names import writes_state
from reflexbox.sandbox.diagnosis.digests.pitfalls import pitfall
from reflexbox.sandbox.diagnosis.digests.skips import REMOVED, Duty, Skips
from reflexbox.sandbox.diagnosis.project import COSTLY, Place, Project, frame_at, where
from reflexbox.sandbox.diagnosis.sight import Json

ENDLESS = re.compile(r"\s*(while \(?(True|true|1)\b|for (\(;;\) )?\{|loop\b|do\b)")
WHILE = re.compile(r"\s*(while\b|loop\b|do\b|for (?!.*\b(in|of|range)\b).*\{)")
ALWAYS_ENTERED = re.compile(r"\s*((async )?with|try)\b")
MATCHES = r"([\w$]+)\.(?:test|exec|\w*match|search|sub|findall)\(|\.(?:match|replace\w*|split)\((\w+)"


def around(own: list[Json], project: Project) -> Place | None:
    places = (place for frame in own[:4] for place in [where(frame), *source.scopes(where(frame), project)])
    return next((place for place in places if WHILE.match(project.text(place))), None)


def endless(own: list[Json], skips: Skips) -> Place | None:
    """The outermost loop on the stack that was seen to run lines of its own. Those inside it end, and start again.

    Or else that of a generator which a loop there goes through, since that is off the stack once it has yielded.
    """
    project = skips.project
    lines = (each for each in skips.history.running if not source.LOOP.match(project.text(each)))
    seen = {source.scopes(each, project)[0] for each in lines}
    places = [place for frame in own for place in [where(frame), *source.scopes(where(frame), project)]]
    called = re.findall(r"(\w+)\(", " ".join(filter(source.LOOP.match, map(project.text, places))))
    loops = chain(reversed(places), (each for each in sorted(seen) if source.function_of(each, project) in called))
    return next((each for each in loops if each in seen and WHILE.match(project.text(each))), None)


def beyond(loop: Place, own: list[Json], skips: Skips) -> list[Place]:
    """What still runs in other functions: those nearest to the loop on the stack, then those that it names."""
    project, start = skips.project, source.head(loop, skips.project)
    heads = [source.head(where(frame), project) for frame in own]
    below = [*takewhile(start.__ne__, heads)][::-1]
    named = re.findall(source.NAME, " ".join(map(project.text, turning(loop, skips))))

    def distance(place: Place) -> tuple[int, Place]:
        head = source.head(place, project)
        is_unnamed = source.function_of(place, project) not in named
        return below.index(head) if head in below else len(below) + is_unnamed, place

    return sorted((each for each in skips.history.running if source.head(each, project) != start), key=distance)


def written(pattern: str, near: str, project: Project) -> list[Json]:
    return project.search(re.escape(pattern.strip().partition("\n")[0][:60]), [near]) if pattern.strip() else []


def past_the_head(frame: Json, project: Project) -> Json:
    """A profiler counts some of a function's time to the line that only names it, and a pattern's to an earlier one."""
    text = project.text(where(frame))
    if (pattern := frame["calls"].partition("RegExp: ")[2]) and not frame["file"].endswith(".py"):
        made = "".join(project.text(where(each)) for each in written(pattern, frame["file"], project)[:1])
        name = re.match(r"\s*(?:\w+[ .])*(\w+)(?: =|:) /", made)
        lines = list(project.body(source.head(where(frame), project)))
        named = (n for n, each in lines if pattern[:60] in each or (name and re.search(rf"\b{name[1]}\b", each)))
        matching = (n for n, each in lines if n >= frame["line"] and re.search(MATCHES, each))
        return frame | {"line": next(chain(named, matching), frame["line"])}
    body = dict(project.body(where(frame))) if source.function_name(text) and text.rstrip()[-1] in ":{" else {}
    body = {number: each for number, each in body.items() if not source.NO_STATEMENT.match(each)}
    return frame | {
        "line": next((n for n, each in body.items() if COSTLY.search(each)), min(body, default=frame["line"]))
    }


def turning(loop: Place, skips: Skips) -> list[Place]:
    """The lines of its body that were seen to run still."""
    return [place for line, _ in skips.project.body(loop) if (place := (loop[0], line)) in skips.history.running]


def causes(own: list[Json], skips: Skips) -> Iterator[Cause]:
    project = skips.project
    if re.search(MATCHES, project.text(where(own[0]))):
        for place in skips.origins(own).patterns(where(own[0]))[:1]:
            yield Cause(STRONG, place, "the pattern that is being matched")
    if not (loop := endless(own, skips) or around(own, project)):
        return
    early = (each for each in beyond(loop, own, skips) if _is_early_return(each, project))
    for index, place in enumerate(islice(early, 2)):
        yield Cause(STRONG * REMOVED**index, place, "returns early in each turn of the loop")
    body = [(loop[0], line) for line, _ in project.body(loop)]
    for place in (each for each in turning(loop, skips)[-1:] if project.opener(each) != loop):
        yield Cause(STRONG, place, "the end of each turn of the loop")
    for place in body:
        if re.match(r"(?:(?!#|//).)*\bcontinue\b", project.text(place)):
            yield skips.history.weighed(Cause(STRONG, place, "goes round the loop again"))
    inside = list(takewhile(lambda place: place not in (loop, *body), map(where, own)))
    for index, frame in enumerate(own[len(inside) : 0 : -1][:2] if not skips.history.running else ()):
        yield Cause(POSSIBLE * REMOVED**index, where(frame), "is on the way that the loop was seen to take")
    ends = [loop]
    if ENDLESS.match(project.text(loop)):
        exits = (place for place in body if source.EXIT.search(project.text(place)))
        tests = (source.condition(each, project) for each in exits)
        ends = [each for each in tests if source.CONDITION.match(project.text(each))][::-1]
    is_far = source.head(loop, project) != source.head(where(own[0]), project)
    for index, end in enumerate(ends[:3]):
        yield Cause(WEAK if index else STRONG if is_far and end == loop else POSSIBLE, end, "would end the loop")
        yield from scaled(_feeding(end, loop, body, skips), REMOVED**index)


def _is_early_return(place: Place, project: Project) -> bool:
    blocks = [project.text(each) for each in source.around(place, project)][:-1]
    is_inner = not all(map(ALWAYS_ENTERED.match, blocks)) or source.CONDITION.match(project.text(place))
    return bool(is_inner and re.search(r"\breturn\b", source.code(place, project)))


def _feeding(end: Place, loop: Place, body: list[Place], skips: Skips) -> Iterator[Cause]:
    """What changes the test's values weighs more than what they started as, and the last change most."""
    project = skips.project
    origins = skips.origins([frame_at(end)])
    for place, weight in origins.weights().items():
        writes = writes_state(source.code(place, project))
        if place in (loop, end) or (origins.only_passes_on(place) and not writes):
            continue
        start = source.head(place, project)
        is_start = place not in body and (start in (place, source.head(loop, project)) or origins.is_constructor(start))
        share = weight * (REMOVED if is_start else 1) * (1.1 if pitfall(place, project) else 1)
        if skips.history.ran and start != place and not is_start:
            share *= 1 + place[1] / 10**5 if place in skips.history.ran else REMOVED
        yield Cause(max(SEEN * share, LIKELY * share**2), place, "feeds the test that would end the loop")
        if writes and not is_start and place not in body:
            duty = Duty(re.escape(project.text(place).partition("=")[0].strip()) + " ?[-+]?=", "end the loop")
            yield from scaled(skips.past(duty, place), weight * 0.95)
