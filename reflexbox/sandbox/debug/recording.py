"""One traced call while it runs, and what each of its lines has changed."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from reflexbox.errors import Problem
from reflexbox.sandbox.debug import values
from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.target import Halt, Target

EFFECTS = re.compile(r"\+\+|--|<-|(?<![=!<>])=(?!=)|\b(?:await|yield|in)\b|[\[{,]\s*\*|\*\w+\s*,|`")
SETS_FIELD = re.compile(r"([\w$]+)(?:\.([\w$#]+)|\[[\"']([\w -]+)[\"']\])(?:\+\+|--| *[-+*/|&]?=[^=])")
SETS_ITEM = re.compile(r"""(([\w$]+)(?:\.\w+|(?:\.i?(?:loc|at))?(?:\[[\w ,:"'+-]+\])+)) *[-+*/|&]?=[^=]""")
ARRAYS = re.compile(r"(list|dict|ndarray|bytearray|\w*Array) |\w+ (DataFrame|Series)\(|\[\d*\]|map\[|\S*\bVec<")
"""By a type and a value: those whose items are read with none of the app's code."""
LOOP_BODY = re.compile(r"(-range\d+)+$")
"""Go makes a function of it, if the loop ranges over one."""
RAISED = "(raised)"
HIDDEN = re.compile(r"\(\w+\)")
"""Delve's name for a variable that another shadows."""
DECLARES = re.compile(r"\b(let|const|var)\b[^=]*|[\w, ]+:=")
ASSIGNED = re.compile(r"[^=;]+(?=\+\+|--|(?<![=!<>])=(?![=>])|\b(?:in|of)\b)")


async def _with_field(changed: dict[str, str], line: str, raws: list[Json], target: Target) -> dict[str, str] | None:
    """In place of an object, the field that a line sets. The object's own text may end before that."""
    if (sets := SETS_FIELD.match(line)) and (owner := next((each for each in raws if each["name"] == sets[1]), None)):
        with suppress(Problem):
            if found := await values.field(target, owner, sets[2] or sets[3]):
                others = {name: value for name, value in changed.items() if name != sets[1]}
                return others | {f"{sets[1]}.{sets[2]}" if sets[2] else f'{sets[1]}["{sets[3]}"]': found.value}
    return None


async def _with_item(changed: dict[str, str], line: str, raws: list[Json], halt: Halt) -> dict[str, str]:
    if (sets := SETS_ITEM.match(line)) and sets[2] not in changed and not EFFECTS.search(sets[1]):
        with suppress(Problem):
            owners = (f"{each.get('type')} {each['value']}" for each in raws if each["name"] == sets[2])
            if any(map(ARRAYS.match, owners)):
                return changed | {sets[1]: (await values.evaluate(halt.target, sets[1], halt.top)).value}
    return changed


@dataclass
class Recording:
    """One call, while it runs."""

    entry: Halt
    arguments: list[values.Variable] = field(default_factory=list)
    steps: list[Json] = field(default_factory=list)
    seen: dict[str, str] = field(default_factory=dict)
    shadowed: set[tuple[str, str]] = field(default_factory=set)
    """The names that were declared again, each with the value that this hid."""
    foreseen: str | None = None
    """The value of the `return` that is about to run, for adapters that do not show results."""
    is_deferring: bool = False
    """Go's has come to its last brace, where what was deferred can change a result that has a name."""
    cut: bool = False

    @property
    def last_line(self) -> str:
        return str(self.steps[-1]["text"]) if self.steps else ""

    async def credit(self, raws: list[Json], halt: Halt, *, has_left: bool = False) -> list[values.Variable]:
        """What has changed goes to the line that ran, and so does an error that it raised and the call caught."""
        raws = [raw for raw in raws if raw["name"].startswith(RAISED) or not halt.target.adapter.returned(raw)]
        raws = [raw for raw in raws if not HIDDEN.fullmatch(raw["name"])]
        found, ran = await values.described(halt.target, raws[: values.MAX_LOCALS]), self.last_line
        if self.steps:
            earlier = {raw["name"]: each.value for raw, each in zip(raws, found, strict=False) if raw.get("outer")}
            earlier |= self.seen
            changed = {each.name: each.value for each in found if earlier.get(each.name) != each.value}
            changed = self._less_the_unshadowed(changed, earlier)
            if with_field := await _with_field(changed, ran, raws, halt.target):
                changed = with_field
            elif not has_left:
                changed = await _with_item(changed, ran, raws, halt)
            shown = {RAISED if name.startswith(RAISED) else name: value for name, value in changed.items()}
            self.steps[-1]["changes"] |= {name: value for name, value in shown.items() if value != "undefined"}
        self.seen |= {each.name: each.value for each in found if not each.returned}
        return found

    def _less_the_unshadowed(self, changed: dict[str, str], earlier: dict[str, str]) -> dict[str, str]:
        """When a variable goes out of scope, its name is an outer one's again. No line has changed that."""
        if declared := DECLARES.search(self.last_line):
            names = changed.keys() & earlier.keys() & {*re.findall(r"[\w$]+", declared[0])}
            self.shadowed |= {(name, earlier[name]) for name in names}
        targets = re.findall(r"[\w$]+", " ".join(ASSIGNED.findall(self.last_line)))
        return {name: value for name, value in changed.items() if name in targets or (name, value) not in self.shadowed}

    def holds(self, halt: Halt) -> bool:
        """Whether the call is the newest frame. After an `await` it may stand on a shorter stack than at first."""
        entry = self.entry
        if (LOOP_BODY.sub("", halt.top.name), halt.top.file) != (entry.top.name, entry.top.file):
            return False
        recursive = any(frame.name == entry.top.name for frame in entry.frames[1:2])
        return not (recursive and len(halt.frames) < len(entry.frames))

    def is_below(self, halt: Halt) -> bool:
        is_its_loop = LOOP_BODY.search(halt.top.name) and self.holds(halt)
        deeper = len(halt.frames) > len(self.entry.frames) and not is_its_loop
        return deeper and halt.frames[-len(self.entry.frames)].name == self.entry.top.name
