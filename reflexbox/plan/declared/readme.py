"""The commands in a README or a guide for developers. They are written for people, so few of them can be trusted."""

import re
from collections.abc import Iterator

from reflexbox.plan import shell
from reflexbox.plan.files import Files
from reflexbox.plan.findings import Findings, Told

GUIDE = r"(?i)(readme|contributing|develop(ing|ment)?|hacking|install(ation)?|setup|quick-?start|getting[-_]started)"
ADDRESS = r"(localhost|127\.0\.0\.1|0\.0\.0\.0):\d{4}"
PROMPT = r"(\([\w.-]+\) *)?[$%>❯] +"  # noqa: RUF001
MAX_GUIDES, MAX_LINES, MAX_TOLD, NEAR = 5, 1500, 400, 12


def read(found: Findings, folder: str) -> None:
    files = found.files
    named = files.find(folder, "*", "docs/*", "doc/*", "docs/source/*")
    guides = list(filter(_is_guide, named))
    guides.sort(key=lambda name: (name.count("/"), "readme" not in name.lower()))
    for name in guides[:MAX_GUIDES]:
        found.told += list(_commands(files, name, folder))[:MAX_TOLD]


def _is_guide(name: str) -> bool:
    stem, _, suffix = name.rpartition("/")[2].partition(".")
    return bool(re.fullmatch(GUIDE, stem)) and (suffix in ("md", "rst", "txt", "markdown") or name.isupper())


def _commands(files: Files, name: str, folder: str) -> Iterator[Told]:
    """Each line of a block of code, and each span of code in a sentence."""
    lines, fenced = [line[: shell.MAX_LINE] for line in files.text(name).split("\n")[:MAX_LINES]], False
    addresses = [index for index, line in enumerate(lines) if re.search(ADDRESS, line)]
    for index, line in enumerate(lines):
        if line.lstrip().startswith(("```", "~~~")) and line.count("```") < 2:
            fenced = not fenced
            continue
        spans = [] if fenced else re.findall(r"`([^`]{2,200})`", line)
        whole = fenced or line.startswith(("  ", "\t", "$ "))
        for text in spans or ([line] if whole else []):
            command = re.sub(f"^{PROMPT}", "", text.strip()).partition(" #")[0].rstrip("& ")
            serves = not (spans and " " not in command) and any(-2 <= address - index <= NEAR for address in addresses)
            if command and not command.endswith("\\"):
                yield Told(command, f"{name}:{index + 1}", folder, serves)
