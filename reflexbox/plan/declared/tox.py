"""The commands and variables of tox's default environment. tox itself would install everything again."""

import re

from reflexbox.plan.files import Table, string, table
from reflexbox.plan.findings import Declared, Findings, Rank
from reflexbox.plan.model import Fact

MAX_CHARACTERS = 4000
REFERENCE = r"\{\[([^][{}]+)\]([\w-]+)\}"
FILLED = {
    r"\{posargs:?([^{}]*)\}": r"\1",
    r" \[\](?!\S)": "",
    r"\{(toxinidir|tox_root)\}": ".",
    r"\{env_?python\}": "python",
    r"\{env_?bin_?dir\}/": "",
}


def read(found: Findings, folder: str) -> None:
    files = found.files
    if not (name := files.first(folder, "tox.ini")):
        return
    ini, source = files.ini(name), files.cite(name, "[testenv]", "\ncommands", "commands")
    assigned = re.findall(r"(?m)^(\w+) *= *([^{\n]+)$", setting(ini, "setenv") or setting(ini, "set_env"))
    env = {variable: Fact(value, source) for variable, value in assigned}
    if "changedir" not in table(ini, "testenv") and (commands := setting(ini, "commands")):
        found.tests.append(Declared(Rank.TOX, commands, source, folder, env))


def setting(ini: Table, key: str) -> str:
    """With what it takes from other sections, as `{[base]deps}` does, and what those take in turn."""
    text = string(ini, "testenv", key)[:MAX_CHARACTERS]
    for _ in range(2):
        text = re.sub(REFERENCE, lambda named: string(ini, *named.groups())[:MAX_CHARACTERS], text)[:MAX_CHARACTERS]
    for pattern, value in FILLED.items():
        text = re.sub(pattern, value, text)
    return text
