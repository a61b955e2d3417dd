"""What a failed test is about. Its name mostly has words of the function that it tests, and of the case at fault."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests.names import class_of
from reflexbox.sandbox.diagnosis.project import Place, Project, is_test
from reflexbox.sandbox.diagnosis.sight import Json

STEM = 5
"""The letters that count, so that `parses` and `parser` are one word."""
FEW_FILES = 5
IN_FUNCTION, IN_LINE = 0.75, 0.25
"""The powers of what the test's name has in common with a line's function, and with the line itself."""


def words(text: str) -> set[str]:
    return {word[:STEM].lower() for word in re.findall(r"[A-Z]{3,}(?![a-z])|[A-Za-z][a-z]{2,}", text)}


def namesakes(stack: list[Json], files: set[str]) -> set[str]:
    """Those that the file of the stack's test is named after. Among a few, that only tells which one it calls."""
    test = next((each["file"] for each in reversed(stack) if is_test(each["file"])), "")
    named = words(PurePath(test).stem) - {"test", "tests", "spec"}
    return {file for file in files if len(files) > FEW_FILES and named & words(PurePath(file).stem)}


def likeness(test: str, places: Iterable[Place], project: Project) -> dict[Place, float]:
    """From 1 up, for each line. A word counts for less the more of their functions have it."""
    named = words(re.sub(r"^\S+\.py::|\[.*", "", test))
    heads = {place: source.head(place, project) for place in places}
    in_head = {head: named & words(_title(head, project)) for head in set(heads.values())}
    in_line = {place: named & words(project.text(place)) for place in heads}
    uses = {(head, word) for place, head in heads.items() for word in in_head[head] | in_line[place]}
    functions, total = Counter(word for _, word in uses), len(in_head) + 1

    def weight(shared: set[str]) -> float:
        return 1 + sum(math.log(total / functions[word]) for word in shared) / math.log(total + 1)

    return {
        place: math.pow(weight(in_head[head]), IN_FUNCTION) * math.pow(weight(in_line[place]), IN_LINE)
        for place, head in heads.items()
    }


def _title(head: Place, project: Project) -> str:
    return f"{source.function_name(project.text(head))} {class_of(head, project)}"
