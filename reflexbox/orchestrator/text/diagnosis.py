"""A diagnosis in about two kilobytes: the finding, then the project's lines with their values."""

import re
from collections.abc import Iterator

from reflexbox.models.diagnosis import Diagnosis, Suspect
from reflexbox.orchestrator.text.crashes import value_text
from reflexbox.orchestrator.text.rendering import clip, fitting

DIAGNOSIS_BYTES = 2400
EVIDENCE_BYTES = 1500
"""Of one that comes unasked, after a command's output or a response."""
FINDING_BYTES = 600
DETAILS = ((8, 4, 200), (6, 3, 120), (5, 2, 100), (4, 2, 60), (3, 1, 60), (3, 0, 0))
"""From most to least: how many suspects are shown, how many of them with values, and how long a value may be."""
LOCALS = 8


def whole(diagnosis: Diagnosis, limit: int = DIAGNOSIS_BYTES) -> str:
    """With as much detail as fits."""
    notes = fitting((clip(note, limit // 4) for note in diagnosis.notes), limit // 3)
    unseen = [clip(f"Not seen: {' '.join(diagnosis.unseen)}", limit // 6)] if diagnosis.unseen else []
    for shown, valued, width in DETAILS:
        rows = list(_rows(diagnosis.suspects[:shown], valued, width))
        text = "\n".join([clip(diagnosis.finding, FINDING_BYTES), *rows, *notes, *unseen])
        if len(text.encode()) <= limit:
            break
    return clip(text, limit)


def evidence(diagnosis: Diagnosis | None) -> str:
    return whole(diagnosis, EVIDENCE_BYTES) if diagnosis else ""


def _rows(suspects: list[Suspect], valued: int, width: int) -> Iterator[str]:
    """Lines that follow each other in one call have the same values and callers, which are shown once."""
    said: dict[tuple[str, str], list[str]] = {}
    for number, suspect in enumerate(suspects, 1):
        function = f" in {suspect.function}" if suspect.function not in ("", "(anonymous)") else ""
        yield f"{number}. {suspect.file}:{suspect.line}{function}: {clip(suspect.note, 300)}"
        if suspect.source:
            yield f"   > {suspect.source[:140]}"
        before = said.setdefault((suspect.file, suspect.function), [])
        if valued and (values := [row for row in _values(suspect, width) if row not in before]):
            valued -= 1
            before += values
            yield from values
        if suspect.callers and (callers := f"   from {' < '.join(suspect.callers)}") not in before:
            before.append(callers)
            yield callers


def _values(suspect: Suspect, width: int) -> Iterator[str]:
    named = set(re.findall(r"[\w$]+", suspect.source))
    for variable in sorted(suspect.locals, key=lambda each: each.name.isidentifier() and each.name not in named)[
        :LOCALS
    ]:
        yield f"     {variable.name} = {value_text(variable, width)}"
