"""Where the time went, by the project's lines."""

import re
from collections import Counter
from dataclasses import dataclass, field

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import Digest, at, plural
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.digests.stuck import IDLE
from reflexbox.sandbox.diagnosis.project import COSTLY, Place, Project, is_test, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

LEAST_SHARE = 0.04
LEAST_SECONDS = 0.02
MANY = 10
"""Repeats of a query."""
IDLE_WEIGHT = 0.02
"""Of a wait for clients or for other threads, which tells only that the time went elsewhere."""
LOADING_WEIGHT = 0.2
"""Of importing libraries, which every run does once."""
SEARCHES = re.compile(r"\bin ([\w.]+)|([\w.$]+)\.(?:index|indexOf|includes|contains|test|exec|search|match)\(")


@dataclass
class Line:
    """What was spent in a line itself, and in the libraries that it calls."""

    cpu: float = 0
    wait: float = 0
    weight: float = 0
    stacks: dict[tuple[Place, ...], tuple[float, list[Json]]] = field(default_factory=dict)

    @property
    def own(self) -> list[Json]:
        """By the way that led here for most of the time."""
        return max(self.stacks.values(), key=lambda each: each[0])[1]


def digest(sight: Sight, project: Project) -> Digest:
    lines: dict[Place, Line] = {}
    through, functions, frames, outside = Counter[Place](), Counter[str](), dict[Place, list[Json]](), 0.0
    for sample in sight.samples:
        cpu, wait = sample.get("cpu", 0) / 1e6, sample.get("wait", 0) / 1e6
        if not (own := project.own(sample["frames"])):
            outside += cpu
            continue
        idle = sample.get("still") or IDLE.search(own[0]["calls"])
        line, weight = lines.setdefault(where(own[0]), Line()), cpu + wait * (IDLE_WEIGHT if idle else 1)
        weight *= LOADING_WEIGHT if own[0]["calls"] in ("_find_and_load", "require") else 1
        line.cpu, line.wait, line.weight = line.cpu + cpu, line.wait + wait, line.weight + weight
        key = tuple(map(where, own))
        line.stacks[key] = line.stacks.get(key, (0, own))[0] + weight, own
        through.update(dict.fromkeys(key, round(weight * 1e6)))
        functions.update(dict.fromkeys((each.get("function") or "" for each in own), round(weight * 1e6)))
        frames |= {where(each): own[depth:] for depth, each in enumerate(own)}
    total = sum(line.weight for line in lines.values())
    notes = (
        [f"{outside:.2f} s of CPU went to libraries with no project frame above them."] if outside > total / 4 else []
    )
    if total < LEAST_SECONDS:
        return Digest(f"The project's code took next to no time in {sight.seconds:.1f} s.", notes=notes)
    repeats = _repeats(sight, project)
    ranked = sorted(lines.values(), key=lambda line: -line.weight)
    heavy = [line for line in ranked if line.weight >= total * LEAST_SHARE] or ranked[:3]
    told = [(line.own, _spent(line, total, repeats.get(where(line.own[0])))) for line in heavy]
    # A cheap line is often slow only because of how often it is called.
    callers = [
        (frames[place], f"{through[place] / 1e6 / total:.0%} with what it calls{', in a loop' if looped else ''}")
        for place, looped in _callers(heavy[0].own, project)
        if place not in {where(own[0]) for own, _ in told[:2]}
    ][:2]
    major = max(1, min(2, sum(line.weight >= total / 5 for line in heavy)))
    told[major:major] = callers
    told[1:1] = _beside(heavy[0].own, project) or _searched(heavy[0], project)
    told[3:3] = [(each["own"], _repeated(each)) for each in list(repeats.values())[:2] if each.get("text")]
    named = [f"{name} {micros / 1e6:.2f} s" for name, micros in functions.most_common(7) if name[:1] not in "<("]
    notes += [f"By function, with what it calls: {', '.join(named[:5])}."] if named else []
    suspects = [project.suspect(own, note) for own, note in told]
    return Digest(_finding(heavy[0], total, sight.seconds, repeats), suspects, notes)


def _callers(own: list[Json], project: Project) -> list[tuple[Place, bool]]:
    """Each with whether it stands in a loop. The nearest that does comes first."""

    def is_looped(place: Place) -> bool:
        return any(source.REPEATS.search(project.text(each)) for each in [place, *source.around(place, project)])

    callers = [(place, is_looped(place)) for place in dict.fromkeys(map(where, own[1:8])) if not is_test(place[0])]
    return [each for each in callers if each[1]][:1] + callers


def _beside(own: list[Json], project: Project) -> list[tuple[list[Json], str]]:
    """V8 counts what its own runtime does for a line to some line before it in the function."""
    file, line = where(own[0])
    if "start" not in own[0] or (COSTLY.search(project.text((file, line))) and line != own[0]["start"]):
        return []
    later = (number for number, text in project.body((file, own[0]["start"])) if number > line and COSTLY.search(text))
    note = f"copies or scans, and V8 may have counted that to line {line}"
    return [([own[0] | {"line": number}, *own[1:]], note) for number in later][:1]


def _searched(line: Line, project: Project) -> list[tuple[list[Json], str]]:
    """A search is slow for what it searches, or for its pattern. The fix is often where that is made."""
    text = source.code(project.text(where(line.own[0])))
    if line.cpu < line.wait or not (found := SEARCHES.search(re.sub(r"\bfor .*? in\b", "", text))):
        return []
    origins, name = Origins(line.own, set(), project), found[1] or found[2]
    makers = [place for place in origins.weights(part=name) if not origins.only_passes_on(place)]
    made = [
        place for place in makers if place != where(line.own[0]) and not source.CONDITION.match(project.text(place))
    ]
    return [([{"file": file, "line": number}], f"makes what `{name}` is") for file, number in made[:1]]


def _repeats(sight: Sight, project: Project) -> dict[Place, Json]:
    found: dict[Place, Json] = {}
    for each in sorted(sight.repeats, key=lambda each: -each["count"]):
        if own := project.own(each["frames"]):
            found.setdefault(where(own[0]), each | {"own": own, "count": 0})["count"] += each["count"]
    return {place: each for place, each in found.items() if each["count"] >= MANY}


def _repeated(repeat: Json) -> str:
    text = repeat.get("text")
    return f"runs one query {plural(repeat['count'], 'time')}: {text[:160]}" if text else f"{repeat['count']:,} times"


def _spent(line: Line, total: float, repeat: Json | None) -> str:
    times = [(line.cpu, "computing"), (line.wait, "waiting")]
    spent = ", ".join(f"{seconds:.2f} s {kind}" for seconds, kind in times if seconds >= (line.cpu + line.wait) / 20)
    inside = f" in {called}" if (called := line.own[0]["calls"]) else ""
    return f"{line.weight / total:.0%}: {spent}{inside}" + (f"; {_repeated(repeat)}" if repeat else "")


def _finding(line: Line, total: float, seconds: float, repeats: dict[Place, Json]) -> str:
    frame = line.own[0]
    kind = "computing" if line.cpu >= line.wait else "waiting"
    repeat = repeats.get(where(frame), {})
    again = f", which {'queries' if repeat.get('text') else 'runs'} {repeat['count']:,} times" if repeat else ""
    return f"In {seconds:.1f} s, {line.weight / total:.0%} of the project's time went to {kind} at {at(frame)}{again}."
