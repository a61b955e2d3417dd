"""What grew, where it was made, and what keeps it."""

import re
from collections import Counter
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import Digest, at, caches, duties, plural
from reflexbox.sandbox.diagnosis.digests.causes import (
    LIKELIER,
    LIKELY,
    STRONG,
    WEAK,
    WITNESSED,
    Cause,
    likeliest,
    scaled,
)
from reflexbox.sandbox.diagnosis.digests.names import ASSIGNS
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.digests.pitfalls import MISTAKE, pitfall
from reflexbox.sandbox.diagnosis.digests.skips import Duty, Skips
from reflexbox.sandbox.diagnosis.project import Place, Project, last_name, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

LEAST_BYTES = 20_000
LEAST_SHARE = 0.03
STORES = (
    r"(?<![\w$]){0}(\[[^\]]*\]|\.get\([^)]*\))*(\.(append\w*|add|push\w*|set|setdefault|put\w*|insert|extend|update"
    r"|unshift|Store|Push\w*)\(|\[.*\] *(\?\?|\|\||\+)?=[^=]| *\+=| = append\()"
)
REMOVES = (
    r"(?<![\w$]){0}(\[[^\]]*\])?\.(pop\w*|remove\w*|discard|[dD]elete|clear|shift|splice|retain|truncate|drain|off)\("
    r"|\bdel(ete)?[ (][\w.]*\b{0}\b|\b{0} = .*\b{0}(\.(filter|slice)\(|\[.*:|\b.* if )"
)
UNREGISTERS = (
    r"\bclear(Interval|Timeout)\(|\.(off|remove_?\w*([lL]istener|[hH]andler)|disconnect|unsubscribe|unregister)\("
)
CLOSES = r"\b{0}(\.\w+)?\.(a?close|Close|Stop|destroy|release)\("
CACHES = re.compile(r"\s*@.*(cache|memo)")
LISTENS = r"(?<![\w$]){0}\.(on|once|addListener|addEventListener|connect|subscribe|addHandler)\("
TIMES = r"\bset(Interval|Timeout)\("
REGISTERS = r"(?i)\.(on|add_?\w*(listener|handler|callback|filter)|connect|subscribe|register|labels|getLogger)\("
DIRECT = 0.85
"""The least weight of a line that the stored value itself passes through."""
FAR = 10**6


def size(count: float) -> str:
    return f"{count / 1e6:.1f} MB" if abs(count) >= 1e6 else f"{count / 1e3:.0f} kB"


def digest(sight: Sight, project: Project) -> Digest:
    sizes, counts, stacks, files = Counter[Place](), Counter[Place](), dict[Place, list[Json]](), list[Json]()
    for site in sorted(sight.sites, key=lambda site: -site["bytes"]):
        if own := project.own(site["frames"]):
            sizes[where(own[0])] += site["bytes"]
            counts[where(own[0])] += site.get("count", 0)
            stacks.setdefault(where(own[0]), [own[0] | {"of": site.get("of")}, *own[1:]])
            files += own
    total = sum(site["bytes"] for site in sight.sites)
    resident = f"Resident memory changed by {size(sight.grown)}, the measuring included."
    notes = [resident] if sight.grown else []
    if total < LEAST_BYTES:
        native = " Native code may hold the rest." if sight.grown > 10**7 else ""
        return Digest(f"Nothing grew in {sight.seconds:.1f} s: {size(total)} is new and alive.{native}", notes=notes)
    keepers = sorted(sight.keepers, key=lambda keeper: (-keeper["bytes"], -keeper.get("count", 0)))[:3]
    made = [
        project.suspect(stacks[place], _made(stacks[place][0], grown, counts[place]))
        for place, grown in sizes.most_common(5)
        if grown >= sizes.total() * LEAST_SHARE
    ]
    causes = [Cause(LIKELY * 0.95 if each is made[0] else WEAK, where(each), "") for each in made]
    skips = Skips(sight, project)
    for waiting in [stacks[where(each)] for each in made if stacks[where(each)][0].get("of")][:1]:
        causes += [Cause(WITNESSED, where(waiting[0]), ""), *duties.Duties(waiting, [], skips).of_wait({})]
        causes += scaled(duties.bounds(waiting, project.text(where(waiting[0])), project), STRONG / LIKELY)
    causes += _not_closed(where(made[0]), skips) if made else ()
    causes += _of_keeper(keepers[0], files, skips) if keepers else ()
    known = {where(each): each for each in made}
    suspects = [each.suspect(project, known.get(each.place)) for each in likeliest(causes)]
    parts = [f"{size(total)} more is alive after {sight.seconds:.1f} s"]
    parts += [f"most of it made at {at(made[0])}"] if made else []
    parts += [f"kept by `{keepers[0]['chain']}`"] if keepers else []
    return Digest(f"{', '.join(parts)}.", suspects, [*map(_kept, keepers), *notes])


def _made(frame: Json, grown: int, count: int) -> str:
    if frame.get("of"):
        return f"{plural(count, 'more ' + frame['of'])} waiting here"
    whose = "this function made" if frame.get("about") and not frame["calls"] else "made"
    blocks = f" in {plural(count, 'block')}" if count else ""
    return f"{whose} {size(grown)}{blocks}" + (f", through {frame['calls']}" if frame["calls"] else "")


def _kept(keeper: Json) -> str:
    count, kind = keeper.get("count"), keeper.get("of")
    members = f"{count:,} new {kind}" if count and kind else f"{count:,} more" if count else ""
    held = ", ".join(filter(None, [members, keeper["bytes"] >= 1000 and size(keeper["bytes"])]))
    return f"`{keeper['chain']}` ({keeper.get('type')}) keeps {held}."


def _of_keeper(keeper: Json, frames: list[Json], skips: Skips) -> Iterator[Cause]:
    """The lines that put things into it, by the last of its names that the source adds to, and that take them out."""
    names = [last_name(part) for part in re.sub(r"\[[^\]]*\]", "", keeper["chain"]).split(".")]
    project, seen, files = skips.project, {where(frame) for frame in frames}, [frame["file"] for frame in frames]

    def distance(found: Json) -> int:
        return min((abs(line - found["line"]) for file, line in seen if file == found["file"]), default=FAR)

    for name in filter(None, reversed(names[-4:])):
        pattern = f"{STORES}|{LISTENS}".format(re.escape(name)) + rf"|(?i:\.add_?{re.escape(name.strip('_')[:-1])}\()"
        if found := sorted(project.search(pattern, files), key=distance):
            givers = sorted(_givers(where(found[0]), frames, project), key=distance)[:1]
            yield Cause(WITNESSED, where(found[0]), f"adds to `{name}`")
            yield from _parts([*found[:1], *givers], project)
            yield from (Cause(LIKELIER, where(each), f"hands over what goes into `{name}`") for each in givers)
            for each in project.search(rf"\b{re.escape(name)}(: .*)? = .*\(.*(?i:max|limit|size|ttl)", files)[:1]:
                yield Cause(LIKELIER, where(each), f"sets the limit of `{name}`")
            for place in map(where, project.search(rf"\b{re.escape(name)}(: .*)? ?= ?", files)[:5]):
                if (shared := pitfall(place, project)) and shared.weight == MISTAKE:
                    yield Cause(STRONG, place, f"makes `{name}`: {shared.note}")
            yield from caches.missed([*found[:1], *givers], project)
            yield from _not_removed(REMOVES.format(re.escape(name)), pattern, where(found[0]), skips)
            return
        for file, line in map(where, project.search(rf"\bdef {re.escape(name)}\(", [])):
            if CACHES.match(project.text((file, line - 1))):
                yield Cause(WITNESSED, (file, line - 1), f"keeps each call of `{name}`")
                return
    pattern = TIMES if "timer" in keeper["chain"].lower() else REGISTERS
    found = sorted(project.search(pattern, files), key=distance)
    for each in (each for each in found[:1] if distance(each) < FAR):
        yield Cause(WITNESSED, where(each), "hands a library something to keep")
        yield from _not_removed(UNREGISTERS, pattern, where(each), skips)


def _not_closed(made: Place, skips: Skips) -> Iterator[Cause]:
    """A response, a file or a connection."""
    text = skips.project.text(made)
    if found := ASSIGNS.match(text):
        name = re.escape(found[1].partition(",")[0].strip())
        duty = Duty(CLOSES.format(name), "close it", re.escape(text.strip()))
        yield from skips.unpaired(duty, [made[0]])


def _not_removed(removing: str, storing: str, store: Place, skips: Skips) -> Iterator[Cause]:
    """If the source means to take things out again, the fault is in what keeps that from working."""
    project = skips.project
    duty = Duty(removing, "take it out again", storing)
    for place in skips.find(duty.pattern, [store[0]]):
        yield from skips.of(duty, [place])
        yield Cause(LIKELY, place, f"would {duty.purpose}")
        adds, removes = (source.function_of(each, project) for each in (store, place))
        if adds and removes and adds != removes:
            for call in skips.calls(removes, store[0])[:1]:
                yield Cause(LIKELIER, call, f"would {duty.purpose}, if this is what was put in")
            yield from skips.unpaired(Duty(source.calls(removes), duty.purpose, source.calls(adds)), [store[0]])


def _parts(store: list[Json], project: Project) -> list[Cause]:
    """In Go and JavaScript, a part that is cut from a buffer or a string keeps all of it alive."""
    cuts = {".go": r"\w\[[^\]]*:.*\]", "js": r"\.(subarray|substring)\(", "ts": r"\.(subarray|substring)\("}
    pattern = next((cut for ending, cut in cuts.items() if store[0]["file"].endswith(ending)), None)
    places = Origins(store, set(), project).weights() if pattern else {}
    found = [
        place for place, weight in places.items() if weight > DIRECT and re.search(pattern or "", project.text(place))
    ]
    return [Cause(STRONG, place, "cuts a part, which keeps the whole") for place in found[:1]]


def _givers(store: Place, frames: list[Json], project: Project) -> list[Json]:
    """The calls of a function that only stores what it is given."""
    head = project.text(source.head(store, project))
    name, parameters = source.function_name(head), source.items(re.sub(r"^func \([^)]*\)", "", head))
    stored = re.findall(source.NAME, re.split(r"[(=]", project.text(store), maxsplit=1)[-1])
    if not name or not any(re.split(r"\W", each)[0] in stored for each in parameters if each != "self"):
        return []
    return project.search(
        rf"\.{re.escape(name)}\(|[^\w\s)] *{re.escape(name)}\(|^\s*{re.escape(name)}\(.*[^{{]$",
        [each["file"] for each in frames],
    )
