"""Where the project's source defines, calls and writes each name. Names that are alike are taken for one."""

import re
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import Place, Project, indent
from reflexbox.sandbox.diagnosis.source import NAME

ASSIGNS = re.compile(
    r"\s*+(?:if |(?:export |pub )?(?:const|let|var|static) (?:mut )?)?"
    r"((?:[^=(\[]|\[[^\]]*\])+?|\([^=]+\)) *(?::|[-+*/|&?]*)=(?![=>])(.*)"
)
CHANGES = re.compile(rf"\s*(?:await |del |delete )?({NAME}(?:\.{NAME})*?)(?:\[.*\])?\.(\w+\(.*)")
MUTATES = re.compile(r"\.(append|extend|insert|add|update|set\w*|push\w*|pop\w*|remove|delete|clear|sort|splice)\(")
ENTRY = re.compile(rf"""[{{(,]\s*["']?({NAME})["']?(?:: |=(?!=))([^,]+)|(?<=[{{,] )({NAME})(?=,| \}})""")
TYPE = re.compile(r"\s*((pub\S*|export) )?(struct|interface) ")
"""Its lines look like those of a literal, and write nothing."""
DECLARES = re.compile(r"\b(const|let|var)\b|:=")
MAKERS = ("__init__", "constructor")

Writer = tuple[Place, str]
"""A line, and the expression that it writes."""


class Names:
    def __init__(self) -> None:
        self.functions: dict[str, list[Place]] = {}
        self.calls: dict[str, list[Place]] = {}
        self.fields: dict[str, list[Writer]] = {}
        self.globals: dict[str, list[Writer]] = {}
        self.changes: dict[str, list[Writer]] = {}
        """By a plain name, the lines that change what it holds."""
        self._spellings: dict[str, set[str]] = {}
        self._files: set[str] = set()

    @classmethod
    def of(cls, project: Project, near: list[str]) -> "Names":
        """Reading is slow, so the same is given for a project and a language, with any `near` files that it lacked."""
        names = _read.setdefault(project, {}).setdefault(frozenset(file.rpartition(".")[2] for file in near), cls())
        lines = project.within(near) if names._files else project.all_lines(near)
        new = [place for place, _ in lines if place[0] not in names._files]
        for place in new:
            names._add(place, project)
        names._files.update(file for file, _ in new)
        return names

    def spellings(self, field: str) -> set[str]:
        """The other ways in which it is written."""
        return self._spellings.get(_plain(field), set()) - {field}

    def _add(self, place: Place, project: Project) -> None:
        text = source.code(place, project)
        if name := source.function_name(text):
            self.functions.setdefault(class_of(place, project) if name in MAKERS else name, []).append(place)
            text = " " + text.partition("=>")[2]
        for called in re.findall(rf"({NAME})\(", text):
            self.calls.setdefault(called, []).append(place)
        if found := ASSIGNS.match(text) or CHANGES.match(text):
            name = re.split(r"\W", found[1])[0]
            if field := re.search(rf"""(?:\.|\[["'])({NAME})(["']\]|\[.*\])?$""", found[1]):
                self._add_fields([(field[1], found[2])], place)
            elif indent(text) and project.text(next(source.around(place, project), place)).startswith("class "):
                self._add_fields([(name, found[2])], place)
            if not indent(text) and found.re is ASSIGNS:
                self.globals.setdefault(re.split(r"[: ]", found[1])[0], []).append((place, found[2]))
            elif writes_state(text) or (found.re is ASSIGNS and not DECLARES.search(text)):
                self.changes.setdefault(name, []).append((place, text))
        is_entry = text.endswith(",") and not TYPE.match(project.text(project.opener(place) or place))
        entries = ENTRY.findall(f"{{ {text.strip()}" if is_entry else text)
        self._add_fields(((key or alone, value or alone) for key, value, alone in entries), place)

    def _add_fields(self, values: Iterable[tuple[str, str]], place: Place) -> None:
        for field, value in values:
            self.fields.setdefault(field, []).append((place, value))
            self._spellings.setdefault(_plain(field), set()).add(field)


_read = WeakKeyDictionary[Project, dict[frozenset[str], Names]]()


def writes_state(text: str) -> bool:
    """Whether the line changes a field, or what is in a collection."""
    found = ASSIGNS.match(text)
    return bool(re.search(r"[.\[]", found[1].partition(":")[0]) if found else MUTATES.search(text))


def class_of(method: Place, project: Project) -> str:
    found = re.search(r"\bclass (\w+)", project.text(project.opener(method) or method))
    return found[1] if found else ""


def _plain(name: str) -> str:
    """Alike for `vat_rate` and `vatRate`, and not for `_rate` and `rate`, or `RATE` and `Rate`."""
    return name if name.isupper() else name[:1] + name[1:].replace("_", "").lower()
