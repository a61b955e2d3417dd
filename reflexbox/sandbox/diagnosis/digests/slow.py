"""Where the time went, by the project's lines."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import SUSPECTS, Digest, abridged, at, caches, costs, loops, plural
from reflexbox.sandbox.diagnosis.digests.causes import LIKELY, STRONG, WEAK, WITNESSED, Cause, likeliest
from reflexbox.sandbox.diagnosis.digests.waiters import IDLE
from reflexbox.sandbox.diagnosis.project import CALLERS, Place, Project, frame_at, where
from reflexbox.sandbox.diagnosis.routes import ANOTHERS, Routes
from reflexbox.sandbox.diagnosis.sight import Json, Sight

LEAST_SHARE, MOST_SHARE = 0.04, 0.7
LEAST_SECONDS = 0.02
ALIKE = 0.95
MANY = 10
"""Repeats of a query."""
SLOW_QUERY_SECONDS, SCAN_SECONDS = 0.005, 0.001
"""Past these, a query that is repeated is slow in itself too. The second is for one that SQLite says is a scan."""
QUERY_CHARACTERS = 200
IDLE_WEIGHT = 0.02
"""Of a wait for clients or for other threads, which tells only that the time went elsewhere."""
ASIDE_WEIGHT = 0.25
"""Of a wait that is not known to be the request's, when others are."""
TAKES = re.compile(r"\.(get|recv)\(\)|\brange [\w.]+ \{|\bselect \{")
CROWDED = 1 / 3
LOADING_WEIGHT = 0.2
"""Of importing libraries, which every run does once."""


@dataclass
class Line:
    """What was spent in a line itself, and in the libraries that it calls."""

    cpu: float = 0
    wait: float = 0
    weight: float = 0
    is_anothers: bool = True
    """All of it was for other work than the request."""
    stacks: dict[object, tuple[float, list[Json]]] = field(default_factory=dict)

    @property
    def own(self) -> list[Json]:
        """By the way that led here, and on into a library, for most of the time."""
        return max(self.stacks.values(), key=lambda each: each[0])[1]


def digest(sight: Sight, project: Project) -> Digest:
    lines: dict[Place, Line] = {}
    through, functions, frames, outside = Counter[Place](), Counter[str](), dict[Place, list[Json]](), 0.0
    routes = Routes(sight.asked, project)
    for sample, own, share, is_anothers in _sided(sight.samples, routes, project):
        cpu, wait = sample.get("cpu", 0) / 1e6, sample.get("wait", 0) / 1e6 * bool(share)
        if not own:
            outside += cpu
            continue
        own[0] = loops.past_the_head(own[0], project)
        idle = sample.get("still") or IDLE.search(own[0]["calls"]) or _takes_a_job(own, project)
        line = lines.setdefault(where(own[0]), Line())
        weight = cpu * (ASIDE_WEIGHT if is_anothers else 1) + wait * (IDLE_WEIGHT if idle else share)
        line.is_anothers &= is_anothers
        is_loading = own[0]["calls"] in ("_find_and_load", "require")
        weight *= LOADING_WEIGHT if is_loading else 1
        spent = weight if is_loading else (cpu + wait * (share == 1 and not idle)) * (not is_anothers)
        line.cpu, line.wait, line.weight = line.cpu + cpu, line.wait + wait, line.weight + weight
        key = tuple(map(where, own))
        way = own[0]["calls"], key
        line.stacks[way] = line.stacks.get(way, (0, own))[0] + weight, own
        through.update(dict.fromkeys(key, round(weight * 1e6)))
        functions.update(dict.fromkeys((each.get("function") or "" for each in own), round(spent * 1e6)))
        frames |= {where(each): own[depth:] for depth, each in enumerate(own)}
    for line in lines.values():  # waits by different ways may have been at the same time
        line.wait = min(line.wait, sight.seconds or line.wait)
    total = sum(line.weight for line in lines.values())
    notes = (
        [f"{outside:.2f} s of CPU went to libraries with no project frame above them."] if outside > total / 4 else []
    )
    if total < LEAST_SECONDS:
        what = "What could be measured" if sight.unseen else "The project's code"
        return Digest(f"{what} took next to no time in {sight.seconds:.1f} s.", notes=notes)
    queries = _queries(sight, routes, project)
    repeats = {place: each for place, each in queries.items() if each["count"] >= MANY}
    ranked = sorted(lines.values(), key=lambda line: -line.weight)
    heavy = [line for line in ranked if line.weight >= total * LEAST_SHARE] or ranked[:3]
    seen = {place: f"{micros / 1e6 / total:.0%} with what it calls" for place, micros in through.items()}
    seen |= {where(line.own[0]): _spent(line, total, queries.get(where(line.own[0]), {})) for line in heavy}
    frames |= {where(line.own[0]): line.own for line in heavy}
    hottest = Cause(2 * WITNESSED, where(heavy[0].own[0]), "")
    causes = [hottest, *_causes(heavy, total, bool(repeats), project), *_loop(heavy, ranked, total, project)]
    causes += caches.of_decorators(sight, heavy[0].own, project)
    wide = (each for each in heavy[0].own if functions[each.get("function") or ""] >= MOST_SHARE * total * 1e6)
    if heavy[0].weight < total / 3 and (meeting := next(wide, None)):
        causes.append(Cause(STRONG, where(meeting), "the time is spread over what its function calls"))
    query = queries.get(hottest.place, {})
    causes += costs.of_lazy_query(hottest.place, project) if query else ()
    if "SCAN" in query.get("plan", ""):
        causes += [*costs.of_table(query["text"], hottest.place[0], STRONG, project)][:1]
    usual = SCAN_SECONDS if query.get("plan") else SLOW_QUERY_SECONDS
    if hottest.place not in repeats or heavy[0].weight > usual * query["count"]:
        causes += costs.of_query(query.get("text", ""), hottest.place[0], project)
    causes = likeliest(causes)
    plain = [each for each in causes if each.note in ("", "in a loop") and each.place not in lines]
    told = [
        (frames.get(place) or [frame_at(place)], "; ".join(filter(None, [seen.get(place), note])))
        for _, place, note, _ in [each for each in causes if each not in plain[CALLERS:]][:SUSPECTS]
    ]
    alike = [each for each in repeats.values() if each.get("text") and each["same"] >= MANY]
    told[3:3] = [(each["own"], _repeated(each)) for each in alike[:2]]
    planned = (each for line in heavy if (each := queries.get(where(line.own[0]), {})).get("plan"))
    notes += [f"SQLite's plan for the query at {at(each['own'][0])}: {each['plan']}." for each in planned][:2]
    notes += [] if query else _query_above(hottest.place, queries, project)
    notes += _by_function(functions, heavy)
    if sight.crowding >= CROWDED and sum(line.cpu for line in heavy) >= total / 4:
        notes.append(f"The cores are crowded: about {sight.crowding:.0%} of all computing was a wait for one.")
    suspects = [project.suspect(own, note) for own, note in told]
    return Digest(_finding(heavy[0], total, sight.seconds, repeats), suspects, notes)


def _sided(samples: list[Json], routes: Routes, project: Project) -> Iterator[tuple[Json, list[Json], float, bool]]:
    """Each with the project's frames, how much its waiting has to do with the request, and whether it is another's."""
    stacks = [project.own(each["frames"]) for each in samples]
    sides = routes.sides(stacks)
    asked = {where(own[0]) for own, side in zip(stacks, sides, strict=True) if side > 0}
    for sample, own, side in zip(samples, stacks, sides, strict=True):
        is_anothers = side == ANOTHERS or (own and where(own[0]) in asked and len(own) > 1)
        yield sample, own, 1 if side > 0 or not asked else 0 if is_anothers else ASIDE_WEIGHT, side == ANOTHERS


def _takes_a_job(own: list[Json], project: Project) -> bool:
    text = project.text(where(own[0]))
    return len(own) <= 2 and bool(TAKES.search(text) and (source.LOOP.match(text) or loops.around(own[:1], project)))


def _query_above(place: Place, queries: dict[Place, Json], project: Project) -> list[str]:
    """The time of a query may go to a later line, which fetches its rows."""
    start = source.head(place, project)
    above = [each for each in queries if start <= each < place and queries[each].get("text")]
    told = ((line, abridged(queries[file, line]["text"], 2 * QUERY_CHARACTERS)) for file, line in sorted(above)[-1:])
    return [f"The query before it, at {place[0]}:{line}: {text}" for line, text in told]


def _by_function(functions: Counter[str], heavy: list[Line]) -> list[str]:
    """Of those that take about as long as each other, all but the innermost only pass the work on."""
    depths = {each.get("function"): depth for line in heavy for depth, each in enumerate(reversed(line.own))}
    kept: list[tuple[str, int]] = []
    for name, micros in (each for each in functions.most_common(100) if each[0][:1] not in "<("):
        if not kept or micros < ALIKE * kept[-1][1]:
            kept.append((name, micros))
        elif depths.get(name, 0) > depths.get(kept[-1][0], 0):
            kept[-1] = name, micros
    named = ", ".join(f"{name} {micros / 1e6:.2f} s" for name, micros in kept[:5] if micros > kept[0][1] / 100)
    return [f"By function, with what it calls: {named}."] if named else []


def _causes(heavy: list[Line], total: float, queries: bool, project: Project) -> Iterator[Cause]:
    """Another heavy line tells less if it is only the next step of the same work."""
    own = heavy[0].own
    yield from costs.of_computing(own, project) if heavy[0].cpu >= heavy[0].wait else costs.of_waiting(own, project)
    yield from costs.of_callers(own, project, queries=queries)
    locks = [place for line in heavy if costs.LOCKS.match(project.text(place := where(line.own[0])))]
    for line in heavy:
        yield from costs.of_comparing(line.own[0], project)
        yield from costs.of_holder(line.own, locks[0], project) if locks else ()
    beside = {source.head(where(each), project) for each in own[:2]}
    for line in heavy[1:]:
        weight = LIKELY if source.head(where(line.own[0]), project) in beside else STRONG
        yield Cause(weight if line.weight >= total / 5 else WEAK, where(line.own[0]), "")


def _loop(heavy: list[Line], lines: list[Line], total: float, project: Project) -> Iterator[Cause]:
    """Of the slowest line, if it has two more of the heavy ones."""
    for loop in source.scopes(where(heavy[0].own[0]), project)[:-1][:1]:
        body = {loop, *((loop[0], number) for number, _ in project.body(loop))}
        if sum(where(line.own[0]) in body for line in heavy) > 2:
            ways = (way for line in lines for way in line.stacks.values())
            share = sum(weight for weight, own in ways if not body.isdisjoint(map(where, own))) / total
            yield Cause(STRONG * 1.01, loop, f"its loop takes {share:.0%}")


def _queries(sight: Sight, routes: Routes, project: Project) -> dict[Place, Json]:
    """Each line's commonest, with the `count` of all, and how many are the `same` as that."""
    shapes: dict[tuple[Place, object], Json] = {}
    for each, own, share, _ in _sided(sorted(sight.repeats, key=lambda each: -each["count"]), routes, project):
        if own and share:
            first = each | {"own": own, "count": 0, "same": 0}
            shapes.setdefault((where(own[0]), each.get("shape")), first)["same"] += each["count"]
    found: dict[Place, Json] = {}
    for each in sorted(shapes.values(), key=lambda each: (not each.get("text"), -each["same"], not each.get("plan"))):
        found.setdefault(where(each["own"][0]), each)["count"] += each["same"]
    return found


def _repeated(repeat: Json) -> str:
    count, same, text = repeat["count"], repeat["same"], abridged(repeat.get("text", ""), QUERY_CHARACTERS)
    if not text:
        return f"queries {plural(count, 'time')}" if "shape" in repeat else plural(count, "time")
    if same < count:
        return f"runs {count:,} queries, {same:,} of them this: {text}"
    return f"runs one query {plural(count, 'time')}: {text}"


def _spent(line: Line, total: float, query: Json) -> str:
    times = [(line.cpu, "computing"), (line.wait, "waiting")]
    spent = ", ".join(f"{seconds:.2f} s {kind}" for seconds, kind in times if seconds >= (line.cpu + line.wait) / 20)
    inside = f" in {called}" if (called := line.own[0]["calls"]) else ""
    tells = query.get("text") or query.get("count", 0) >= MANY
    if line.is_anothers:
        inside += ", for other work"
    if line.weight < (line.cpu + line.wait) / 2:
        inside += ", which counts for little"
    return f"{line.weight / total:.0%}: {spent}{inside}" + (f"; {_repeated(query)}" if tells else "")


def _finding(line: Line, total: float, seconds: float, repeats: dict[Place, Json]) -> str:
    frame = line.own[0]
    kind = "computing" if line.cpu >= line.wait else "waiting"
    repeat = repeats.get(where(frame), {})
    again = f", which {'queries' if 'shape' in repeat else 'runs'} {repeat['count']:,} times" if repeat else ""
    if line.is_anothers:
        again += ", for other work"
    return f"In {seconds:.1f} s, {line.weight / total:.0%} of the project's time went to {kind} at {at(frame)}{again}."
