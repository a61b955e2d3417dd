"""A line that is blamed has mostly returned long before the failure. These are the values that its call ended with."""

import re

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import Project, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

OTHERS = 3
"""Of the locals that the line does not name."""
AFTERWARDS = "Values beside a `name()` are as that call left them."
TOO_LATE = "A long run has time for few values. Run the failing test alone to get more."


class Returns:
    def __init__(self, sight: Sight, test: str, project: Project) -> None:
        self._project = project
        self._functions = [each for each in reversed(sight.returns) if each["test"] == test]
        self._is_used = False

    def valued(self, suspect: Json) -> Json:
        """With the locals of the last call that surely ran its line."""
        place, project = where(suspect), self._project
        alike = (each for each in self._functions if each["function"] == suspect["function"])
        own = [each for each in alike if each["start"] <= place[1] and project.name(each["file"]) == place[0]]
        if not own:
            return suspect
        function = max(own, key=lambda each: each["start"])
        is_always = project.opener(place) == source.head(place, project)
        calls = [
            (number, call)
            for number, call in enumerate(function["calls"], 1)
            if place[1] in (call["line"], *call["first"]) or (is_always and place[1] < call["line"])
        ]
        if not calls or (is_always and function["more"]):
            return suspect
        number, call = calls[-1]
        result, *variables = project.masked(call["locals"])  # all of them, since one may hold another's secret
        if (count := f"{len(function['calls'])}{'+' if function['more'] else ''}") != "1":
            result = result | {"name": f"call {number} of {count} of {result['name']}"}
        names = re.findall(source.NAME, project.text(place))
        others = [
            each for each in variables if each["name"] not in (*names, "self", "cls") and each["value"][:1] not in "<…"
        ]
        others.sort(key=lambda each: len(each["value"]))  # a long one is mostly a library's object
        shown = [
            *(each for each in variables if each["name"] in names and each["value"] != "…"),
            result,
            *others[:OTHERS],
        ]
        self._is_used = True
        return project.suspect([suspect | {"locals": shown}, *project.own(call["frames"])], suspect["note"])

    def notes(self) -> list[str]:
        notes = [AFTERWARDS] if self._is_used else []
        return [*notes, TOO_LATE] if any(each["late"] for each in self._functions) else notes
