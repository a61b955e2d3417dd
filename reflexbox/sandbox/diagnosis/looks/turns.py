"""A line that is blamed has mostly returned before the failure. In Node, Go and Rust, one more run stops there."""

import json

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import Place, Project, where
from reflexbox.sandbox.diagnosis.sight import Json

VALUED = 2
"""Of the first three suspects. The failing line's values need room in the reply too."""
MOST_SECONDS = 20
"""Of a Node command that is run again, all of it."""
BEFOREHAND = "Values beside a line that did not fail are as they were just before it last ran."


def wanted(suspects: list[Json]) -> list[Place]:
    return [where(each) for each in suspects[:3] if not each["locals"]][:VALUED]


def asking(test: str, places: list[Place], project: Project) -> dict[str, str]:
    """The variables that have Node's probe stop at these lines, and nowhere else."""
    lines = [
        {
            "file": str(project.root / file),
            "line": line,
            "names": source.paths((file, line), project),
        }
        for file, line in places
    ]
    return {"REFLEXBOX_TURNS": json.dumps({"test": test, "lines": lines}), "REFLEXBOX_CRASH_LOCALS": "0"}


def add(suspects: list[Json], turns: list[Json], project: Project) -> list[str]:
    """Gives the suspects their values, and returns notes."""
    bare, notes = {where(each): each for each in suspects if not each["locals"]}, list[str]()
    for turn in reversed(turns):  # of several processes, the last
        own = project.own(turn["frames"])
        if own and own[0].get("locals") and (suspect := bare.pop(where(own[0]), None)):
            times = f"; ran {turn['times']} times" if turn["times"] > 1 else ""
            suspect |= project.suspect(own, suspect["note"] + times)
            notes = [BEFOREHAND]
    return notes
