"""A value that stands exactly at a bound is where `<` and `<=` part. The failure's locals tell which ones do."""

import re
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import Place, Project, where
from reflexbox.sandbox.diagnosis.sight import Json

SIDE = r"([\w.$]+)"
COMPARES = re.compile(rf"(?:\bif|[(&|]|\band|\bor) *{SIDE} [<>]=? {SIDE} *(?:$|[){{:&|]|and\b|or\b)")
NUMBER = re.compile(r"(-?\d[\d_]*(?:\.\d+)?)(?:_?[uif]\d+)?")


def met(stack: list[Json], project: Project) -> dict[Place, str]:
    """With a note, the tests above a frame's line whose sides are equal. A loop's are when it ends, and 0 often is."""
    return {place: note for frame in stack for place, note in _of(frame, project)}


def _of(frame: Json, project: Project) -> Iterator[tuple[Place, str]]:
    values = {each["name"]: each["value"] for each in frame.get("locals") or ()}
    file, start = source.head(where(frame), project)
    for place in ((file, line) for line in range(start, frame["line"] + 1) if values):
        text = source.code(place, project)
        for sides in () if source.LOOP.match(text) else COMPARES.findall(text):
            one, other = (_number(values.get(side, side)) for side in sides)
            if one and one == other and (named := next((side for side in sides if side in values), None)):
                yield place, f"`{named}` is exactly at this bound"


def _number(text: str) -> float | None:
    return float(found[1].replace("_", "")) if (found := NUMBER.fullmatch(text)) else None
