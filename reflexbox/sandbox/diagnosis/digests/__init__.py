"""One module for each symptom, with `digest(sight, project)`. None of them knows how its samples were taken."""

import re
from dataclasses import dataclass, field

from reflexbox.sandbox.crashes.tidying import ESCAPES
from reflexbox.sandbox.diagnosis.sight import Json

SUSPECTS = 8
NAMED_BY_PYTEST = (
    r"<(?:(?:built-in )?function|(?:bound|built-in) method) ([\w.<>]{1,200}?)(?: at 0x\w+| of (?:<[^<>]*>|[^<>])*)?>"
)
"""A function in its account of an assertion."""
WHICH_FUNCTION = rf"\n *\+ +(?:where|and) +(?:{NAMED_BY_PYTEST} = .*|(\w+) = <.*>\.\2$)"


@dataclass
class Digest:
    finding: str
    suspects: list[Json] = field(default_factory=list)
    """The likeliest first."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        first: dict[object, Json] = {}
        for each in self.suspects:
            first.setdefault((each["file"], each["line"]), each)
        self.suspects = list(first.values())[:SUSPECTS]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def at(frame: Json) -> str:
    return f"{frame['file']}:{frame['line']}"


def title(error: Json) -> str:
    message = ESCAPES.sub("", str(error.get("message") or ""))
    if re.match(r".* [!=]= ", message):  # it has both sides, and their diff cannot be read on one line
        message = re.split(r"\n\s*[-+?] (?! *(?:where|and) )", message)[0]
    message = re.sub(NAMED_BY_PYTEST, r"\1", re.sub(WHICH_FUNCTION, "", message, flags=re.MULTILINE))
    message = " ".join(message.split())
    return ": ".join(
        filter(None, [error.get("type"), f"{message[:150]}…{message[-30:]}" if message[180:] else message])
    )


def abridged(query: str, limit: int) -> str:
    """Its conditions and sums tell more than its plain columns."""
    if len(query) > limit:
        query = re.sub(r'"(\w+)"', r"\1", query)
        query = re.sub(r"(?:\b\w+\.\w+(?: AS \w+)?(?:, |(?= FROM))){2,}", "… ", query).replace("  ", " ")
    return query[:limit]
