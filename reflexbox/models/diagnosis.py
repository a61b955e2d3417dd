"""A measurement of a program, digested."""

from typing import Literal

from pydantic import BaseModel

from reflexbox.models.crashes import Variable

Symptom = Literal["stuck", "slow", "growing", "fails"]


class Suspect(BaseModel):
    """A line of the project's."""

    file: str
    line: int
    function: str
    source: str
    note: str
    """What was seen of it."""
    locals: list[Variable]
    callers: list[str]
    """As `file:line`, innermost first."""


class Diagnosis(BaseModel):
    id: int | None = None
    """Names its raw samples. Evidence that came unasked has none."""
    symptom: Symptom
    finding: str
    suspects: list[Suspect]
    """The likeliest first."""
    notes: list[str]
    unseen: list[str]
    """What could not be measured."""
