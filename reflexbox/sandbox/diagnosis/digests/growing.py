"""What grew, where it was made, and what keeps it."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import Digest, at, duties, plural, title
from reflexbox.sandbox.diagnosis.digests.causes import LIKELY, STRONG, WEAK, WITNESSED, Cause, likeliest, scaled
from reflexbox.sandbox.diagnosis.digests.keepers import Keeper, link_of
from reflexbox.sandbox.diagnosis.digests.names import ASSIGNS
from reflexbox.sandbox.diagnosis.digests.skips import Skips
from reflexbox.sandbox.diagnosis.project import Place, Project, frame_at, last_name, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

LEAST_BYTES = 20_000
WARMING_BYTES = 1_000_000
WARMING = "So little can come from caches that are warming up. Ask again, to see whether it goes on."
LEAST_SHARE = 0.03
TURNOVER = 2
"""Sites are sampled, and count each block's overhead."""
MANY = 20
"""Of a keeper's new members, or of an exception's turns."""
WAITERS = ("goroutine", "task", "thread")
UNENDED = {
    "context manager": "{count:,} of its `{name}` blocks were entered and never left",
    "open": "the {name} that it opened is still open, {count:,} times over",
}
TOOLS = ("_pydev", "pydevd", "debugpy", "import_wasm.default.__wasm")
"""Python's debugger, and what strips Node's types."""
STARTS = r"(\bgo |_task\(|_future\(|target=|spawn\()[\w.]*\b{}\b"


def size(count: float) -> str:
    return f"{count / 1e6:.1f} MB" if abs(count) >= 1e6 else f"{count / 1e3:.0f} kB"


def digest(sight: Sight, project: Project) -> Digest:
    sight, steady = _less_turnover(_less_runners(sight, project), project)
    found = _of_memory(sight, project)
    for (file, line), count in steady.most_common(2):
        if count >= LEAST_BYTES:
            found.notes.append(f"No growth: {size(count)} made at {file}:{line} took the place of older data.")
    if sight.opened:
        counts = (f"{each['count']:,} of {each['name'].removeprefix(f'{project.root}/')}" for each in sight.opened)
        found.finding = f"More descriptors are open: {', '.join(counts)}. {found.finding}"
    return found


def _of_memory(sight: Sight, project: Project) -> Digest:
    sizes, counts, stacks, files = Counter[Place](), Counter[Place](), dict[Place, list[Json]](), list[Json]()
    for site in sorted(sight.sites, key=lambda site: -site["bytes"]):
        if (own := project.own(site["frames"])) and not site.get("of"):
            sizes[where(own[0])] += site["bytes"]
            counts[where(own[0])] += site.get("count", 0)
            function = own[0].get("function") or source.function_of(where(own[0]), project)
            stacks.setdefault(where(own[0]), [own[0] | {"function": function}, *own[1:]])
            files += own
    traced = sum(site["bytes"] for site in sight.sites)
    total = max([traced, *(each["bytes"] for each in sight.keepers if _is_telling(each, traced))])
    resident = f"Resident memory changed by {size(sight.grown)}, the measuring included."
    notes = [resident] if sight.grown > total / 2 else []
    if LEAST_BYTES <= total < WARMING_BYTES and not (sight.whole or any(site.get("of") for site in sight.sites)):
        notes.append(WARMING)
    if total > max(2 * traced, LEAST_BYTES):
        notes.append(f"Where {size(total - traced)} of it was made is not known, as of a buffer.")
    if total < LEAST_BYTES and not any(site.get("of") in UNENDED for site in sight.sites):
        native = " Native code may hold the rest." if sight.grown > 10**7 else ""
        nothing = "Nothing that could be measured" if sight.unseen else "Nothing"
        return Digest(f"{nothing} grew in {sight.seconds:.1f} s: {size(total)} is new and alive.{native}", notes=notes)
    by_process = Counter[object]()
    for site in sight.sites:
        by_process[site.get("pid")] += site["bytes"]
    growing = [each for each in sight.keepers if max(by_process[each.get("pid")], each["bytes"]) >= total * LEAST_SHARE]
    telling = (each for each in growing if _is_telling(each, total))
    keepers = sorted(telling, key=lambda keeper: (-keeper["bytes"], -keeper.get("count", 0)))[:3]
    made = [
        project.suspect(stacks[place], _made(stacks[place][0], grown, counts[place]))
        for place, grown in sizes.most_common(5)
        if grown >= sizes.total() * LEAST_SHARE
    ]
    causes = [Cause(LIKELY * 0.95 if each is made[0] else WEAK, where(each), "") for each in made]
    skips = Skips(sight, project)
    left = [(site, own) for site in sight.sites if site.get("of") in WAITERS and (own := project.own(site["frames"]))]
    left.sort(key=lambda each: -each[0]["count"])
    waiting = [
        project.suspect(own, f"{plural(site['count'], 'more ' + site['of'])} waiting here") for site, own in left
    ]
    causes += _of_waiting(left[0][1], skips) if left else ()
    causes += [Cause(LIKELY, where(each), "") for each in waiting[1:3]]
    causes += duties.not_closed(where(made[0]), skips) if made else ()
    causes += _unfinished(sight, skips)
    causes += Keeper(keepers[0], files, skips).causes() if keepers else ()
    causes += (each for each in _raised(sight, project) if each.place in map(where, made))
    known = {where(each): each for each in (*made, *waiting)}
    suspects = [each.suspect(project, known.get(each.place)) for each in likeliest(skips.history.sifted(causes))]
    parts = [f"{size(total)} more is alive after {sight.seconds:.1f} s"]
    most = "most of it" if made and sizes[where(made[0])] > total / 2 else "the largest part"
    is_rough = made and made[0]["note"].startswith("this function")
    if made and total <= 2 * traced:
        parts.append(f"{most} made {'by the function at' if is_rough else 'at'} {at(made[0])}")
    parts += [f"with {each['note'].removesuffix(' here')} at {at(each)}" for each in waiting[:1]]
    parts += [f"kept by `{keepers[0]['chain']}`"] if keepers else []
    return Digest(
        f"{', '.join(parts)}.",
        suspects,
        [*dict.fromkeys(" ".join([_kept(each), *_examples(each, project)]) for each in keepers), *notes],
    )


def _less_runners(sight: Sight, project: Project) -> Sight:
    """A process that leaves the project's code to others, as a test runner's does, grows by loading itself."""
    own = {site.get("pid") for site in sight.sites if sight.whole and project.own(site["frames"])}
    if not own:
        return sight
    sites, keepers = ([each for each in found if each.get("pid") in own] for found in (sight.sites, sight.keepers))
    return replace(sight, sites=sites, keepers=keepers)


def _less_turnover(sight: Sight, project: Project) -> tuple[Sight, Counter[Place]]:
    """A line that made more than the whole growth is not its cause, if most has replaced something or all was seen."""
    turning = {each["pid"] for each in sight.balances if each["replaced"] > each["net"]}
    nets = dict[object, int]()
    for each in (each for each in sight.balances if each.get("exact") or each["pid"] in turning):
        nets[each["pid"]] = nets.get(each["pid"], 0) + max(0, each["net"])
    placed = [(site, where(own[0]) if (own := project.own(site["frames"])) else None) for site in sight.sites]
    made, steady, kept = Counter[object](), Counter[Place](), list[Json]()
    for site, place in placed:
        made[site.get("pid"), place] += site["bytes"]
    for site, place in placed:
        is_beyond = made[site.get("pid"), place] > TURNOVER * nets.get(site.get("pid"), math.inf)
        if site.get("of") or not (is_beyond or site.get("steady")):
            kept.append(site)
        elif place and (site.get("steady") or site["pid"] in turning):
            steady[place] += site["bytes"]
    return replace(sight, sites=kept), steady


def _is_telling(keeper: Json, total: int) -> bool:
    """Not every size is known: none of Go's, and no buffer of a native object."""
    is_large = not keeper["bytes"] or keeper["bytes"] >= total * LEAST_SHARE or keeper.get("count", 0) >= MANY
    # With no new member, all that speaks for it is that its table has the size of a new block.
    is_doubtful = keeper.get("count") == 0 and keeper["bytes"] < total / 4
    return is_large and not is_doubtful and not keeper["chain"].startswith(TOOLS)


def _of_waiting(own: list[Json], skips: Skips) -> Iterator[Cause]:
    here = where(own[0])
    yield Cause(WITNESSED, here, "")
    yield from duties.Duties(own, [], skips).of_wait({})
    yield from scaled(duties.bounds(own, skips.project.text(here), skips.project), STRONG / LIKELY)
    function = source.function_of(where(own[-1]), skips.project)
    for start in skips.find(STARTS.format(re.escape(function)), [here[0]], here)[:1] if function else ():
        yield Cause(LIKELY, start, f"starts `{function}`")
        if kept := ASSIGNS.match(skips.project.text(start)):
            yield from duties.Duties([frame_at(start)], [], skips).undone(last_name(kept[1]))


def _unfinished(sight: Sight, skips: Skips) -> Iterator[Cause]:
    unended = (each for each in sight.sites if each.get("of") in UNENDED)
    for site in sorted(unended, key=lambda each: -each["count"])[:2]:
        for frame in skips.project.own(site["frames"])[:1]:
            yield Cause(WITNESSED, where(frame), UNENDED[site["of"]].format_map(site))
            yield from duties.not_closed(where(frame), skips) if site["of"] == "open" else ()


def _raised(sight: Sight, project: Project) -> Iterator[Cause]:
    """What fails each time skips its tidying up, or is kept for another try."""
    for each in sorted(sight.swallowed, key=lambda each: -each["count"])[:1]:
        for frame in project.own(each["error"]["frames"])[: each["count"] >= MANY]:
            yield Cause(STRONG, where(frame), f"raised {title(each['error'])}, {plural(each['count'], 'time')}")


def _made(frame: Json, grown: int, count: int) -> str:
    whose = "this function made" if frame.get("about") and not frame["calls"] else "made"
    blocks = f" in {plural(count, 'block')}" if count else ""
    # Go's profile has its allocator on top, and gives what was inlined its caller's name.
    tells = frame["calls"] not in ("", frame["function"]) and not frame["calls"].startswith("runtime.")
    return f"{whose} {size(grown)}{blocks}" + (f", through {frame['calls']}" if tells else "")


def _examples(keeper: Json, project: Project) -> Iterator[str]:
    """They are masked as a variable of the keeper's name would be."""
    for each in keeper.get("locals") or ():
        [masked] = project.masked([each | {"name": last_name(keeper["chain"])}])
        yield f"{each['name']}: {masked['value']}"


def _kept(keeper: Json) -> str:
    if link_of(keeper):
        return f"`{keeper['chain']}` goes on as a chain, which keeps {size(keeper['bytes'])}."
    count, kind = keeper.get("count"), keeper.get("of")
    members = f"{count:,} new {kind}" if count and kind else f"{count:,} more" if count else ""
    held = ", ".join(filter(None, [members, keeper["bytes"] >= 1000 and size(keeper["bytes"])]))
    return f"`{keeper['chain']}` ({keeper.get('type')}) keeps {held}."
