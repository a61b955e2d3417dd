"""What grew, where it was made, and what keeps it."""

import re
from collections import Counter

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import Digest, at, duties, plural
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.project import Place, Project, last_name, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

LEAST_BYTES = 20_000
LEAST_SHARE = 0.03
STORES = (
    r"(?<![\w$]){0}(\[[^\]]*\]|\.get\([^)]*\))*(\.(append\w*|add|push\w*|set|setdefault|put\w*|insert|extend|update"
    r"|unshift|Store|Push\w*)\(|\[.*\] *(\?\?|\|\||\+)?=[^=]| *\+=| = append\()"
)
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
    if made and stacks[where(made[0])][0].get("of"):
        made[1:1] = [
            project.suspect([{"file": file, "line": line}], note)
            for (file, line), note in duties.of_channel(where(made[0]), project)
        ]
    stores = _stores(keepers[0], files, project) if keepers else []
    known = {where(each): each for each in made}
    for store in stores:
        if other := known.get(where(store)):
            store |= other | {"note": f"{store['note']}; {other['note']}"}
    parts = [f"{size(total)} more is alive after {sight.seconds:.1f} s"]
    parts += [f"most of it made at {at(made[0])}"] if made else []
    parts += [f"kept by `{keepers[0]['chain']}`"] if keepers else []
    return Digest(f"{', '.join(parts)}.", [*stores, *made], [*map(_kept, keepers), *notes])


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


def _stores(keeper: Json, frames: list[Json], project: Project) -> list[Json]:
    """The lines that put things into the keeper, by the last of its names that the project's source adds to."""
    names = [last_name(part) for part in re.sub(r"\[[^\]]*\]", "", keeper["chain"]).split(".")]
    seen = {where(frame) for frame in frames}

    def distance(found: Json) -> int:
        return min((abs(line - found["line"]) for file, line in seen if file == found["file"]), default=FAR)

    for name in filter(None, reversed(names[-4:])):
        pattern = f"{STORES}|{LISTENS}".format(re.escape(name)) + rf"|(?i:\.add_?{re.escape(name.strip('_')[:-1])}\()"
        if found := sorted(project.search(pattern, [frame["file"] for frame in frames]), key=distance):
            givers = sorted(_givers(where(found[0]), frames, project), key=distance)[:1]
            return [
                project.suspect(found[:1], f"adds to `{name}`"),
                *_parts([*found[:1], *givers], project),
                *(project.suspect([each], f"hands over what goes into `{name}`") for each in givers),
            ]
        for each in project.search(rf"\bdef {re.escape(name)}\(", []):
            if CACHES.match(project.text((each["file"], each["line"] - 1))):
                return [project.suspect([each | {"line": each["line"] - 1}], f"keeps each call of `{name}`")]
    pattern = TIMES if "timer" in keeper["chain"].lower() else REGISTERS
    found = sorted(project.search(pattern, [frame["file"] for frame in frames]), key=distance)
    return [project.suspect([each], "hands a library something to keep") for each in found[:1] if distance(each) < FAR]


def _parts(store: list[Json], project: Project) -> list[Json]:
    """In Go and JavaScript, a part that is cut from a buffer or a string keeps all of it alive."""
    cuts = {".go": r"\w\[[^\]]*:.*\]", "js": r"\.(subarray|substring)\(", "ts": r"\.(subarray|substring)\("}
    pattern = next((cut for ending, cut in cuts.items() if store[0]["file"].endswith(ending)), None)
    places = Origins(store, set(), project).weights() if pattern else {}
    found = [
        place for place, weight in places.items() if weight > DIRECT and re.search(pattern or "", project.text(place))
    ]
    return [
        project.suspect([{"file": file, "line": line}], "cuts a part, which keeps the whole")
        for file, line in found[:1]
    ]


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
