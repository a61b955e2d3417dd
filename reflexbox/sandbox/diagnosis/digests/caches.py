"""A cache that never hits is slow and grows, and one that hits too often is wrong. The fault is in its key."""

import re
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests.causes import POSSIBLE, STRONG, Cause
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.project import Project, where
from reflexbox.sandbox.diagnosis.sight import Json

PUTS = re.compile(r"([\w.$#]+)(?:\[(.+)\] *=[^=]|\.(?:set|put|insert|Store|Set)\(([^,]+),)")
LOOKS = r"\bin {0}\b|{0}\.(get|has|contains_key|Load|Get)\(|, \w+ := {0}\[|\bif \(!?{0}\["


def missed(own: list[Json], project: Project) -> Iterator[Cause]:
    """If the first frame's function looks for a key and then stores under it: where the key is made, and the look."""
    file, start = source.head(where(own[0]), project)
    body = [((file, line), source.code((file, line), project)) for line, _ in project.body((file, start))]
    for place, text in body:
        put = PUTS.search(text) if place >= where(own[0]) else None
        looks = [at for at, each in body if put and at < place and re.search(LOOKS.format(re.escape(put[1])), each)]
        if put and looks:
            key = put[2] or put[3]
            makers = Origins([{"file": file, "line": place[1]}, *own[1:]], set(), project).makers(key)
            named = [at for at, each in body if re.match(rf"\s*(\w+ )?{re.escape(key)} :?= ", each)]
            for at in [*(each for each in makers if each not in looks), *named][:1]:
                yield Cause(STRONG, at, f"makes the key for `{put[1]}`")
            yield Cause(POSSIBLE, looks[0], f"looks in `{put[1]}`")
            return
