"""A cache that never hits is slow and grows, and one that hits too often is wrong. The fault is in its key."""

import re
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests.causes import LIKELIER, POSSIBLE, STRONG, WITNESSED, Cause
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.project import Project, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

FEW_MISSES = 10
DECORATORS = 3
"""Lines from the first of them to its function."""
PUTS = re.compile(r"([\w.$#]+)(?:\[(.+)\] *=[^=]|\.(?:set|put|insert|Store|Set)\(([^,]+),)")
LOOKS = r"\bin {0}\b|{0}\.(get|has|contains_key|Load|Get)\(|, \w+ := {0}\[|\bif \(!?{0}\["


def of_decorators(sight: Sight, stack: list[Json], project: Project) -> Iterator[Cause]:
    """Those of the stack's functions whose calls mostly miss their cache."""
    starts = [source.head(where(frame), project) for frame in stack]
    for each in (each for each in sight.caches if each["misses"] > max(each["hits"], FEW_MISSES)):
        place = project.place(each)
        if place and any(file == place[0] and 0 < line - place[1] <= DECORATORS for file, line in starts):
            limit = f", and keeps {each['limit']:,}" if each["limit"] else ""
            yield Cause(WITNESSED, place, f"had {each['hits']:,} hits and {each['misses']:,} misses{limit}")
            yield from unequal(each["unequal"], project)


def unequal(kind: str | None, project: Project) -> Iterator[Cause]:
    """The class of that name, or its decorator if that takes equality away."""
    for file, line in map(where, project.search(rf"^\s*class {re.escape(kind)}\b", [])[:1] if kind else ()):
        place = file, line - ("eq=False" in project.text((file, line - 1)))
        yield Cause(WITNESSED, place, "most keys have the same fields as another, but this compares by identity")


def missed(own: list[Json], project: Project) -> Iterator[Cause]:
    """If the first frame's function looks for a key and then stores under it: where the key is made, and the look."""
    file, start = source.head(where(own[0]), project)
    body = [((file, line), source.code((file, line), project)) for line, _ in project.body((file, start))]
    is_rough = source.opens_function(project.text(where(own[0])))  # as V8 may have it
    for place, text in body:
        put = PUTS.search(text) if place >= where(own[0]) else None
        looks = [at for at, each in body if put and at < place and re.search(LOOKS.format(re.escape(put[1])), each)]
        if put and looks and not source.STRING.fullmatch(put[2] or put[3]) and (looks[0] <= where(own[0]) or is_rough):
            key = put[2] or ", ".join(source.items(text[put.end(1) :])[:-1]) or put[3]
            makers = Origins([{"file": file, "line": place[1]}, *own[1:]], set(), project).makers(key)
            later = {at for at, _ in body if at > place}
            makers = [each for each in makers if each not in later]
            named = [at for at, each in body if re.match(rf"\s*(\w+ )?{re.escape(key)} :?= ", each)]
            for at in [*(each for each in makers if each not in looks), *named][:1]:
                yield Cause(STRONG, at, f"makes the key for `{put[1]}`")
            given = (each for each in makers if source.head(each, project) != (file, start))
            for at in [each for each in given if not source.function_name(project.text(each))][:1]:
                yield Cause(LIKELIER, at, f"makes a part of the key for `{put[1]}`")
            yield Cause(POSSIBLE, looks[0], f"looks in `{put[1]}`")
            return
