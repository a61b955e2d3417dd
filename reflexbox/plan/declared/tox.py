"""The commands and variables of tox's default environment. tox itself would install everything again."""

import re

from reflexbox.plan.files import string, table
from reflexbox.plan.findings import Declared, Findings, Rank
from reflexbox.plan.model import Fact

FILLED = {
    r"\{posargs:?([^{}]*)\}": r"\1",
    r"\{(toxinidir|tox_root)\}": ".",
    r"\{env_?python\}": "python",
    r"\{env_?bin_?dir\}/": "",
}


def read(found: Findings, folder: str) -> None:
    files = found.files
    if not (name := files.first(folder, "tox.ini")):
        return
    section, source = table(files.ini(name), "testenv"), files.cite(name, "[testenv]", "\ncommands", "commands")
    assigned = re.findall(
        r"(?m)^(\w+) *= *([^{\n]+)$", _filled(string(section, "setenv") or string(section, "set_env"))
    )
    env = {variable: Fact(value, source) for variable, value in assigned}
    if "changedir" not in section and (commands := _filled(string(section, "commands"))):
        found.tests.append(Declared(Rank.TOX, commands, source, folder, env))


def _filled(text: str) -> str:
    text = text[:4000]
    for pattern, value in FILLED.items():
        text = re.sub(pattern, value, text)
    return text
