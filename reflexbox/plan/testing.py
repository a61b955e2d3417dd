"""Chooses the command that runs a project's tests."""

import re
import shlex
from contextlib import suppress
from dataclasses import replace

from reflexbox.plan import compiled, environment, node, shell
from reflexbox.plan.adapting import Adapter, Unusable
from reflexbox.plan.files import join
from reflexbox.plan.findings import Declared, Findings
from reflexbox.plan.languages import Part
from reflexbox.plan.model import Step
from reflexbox.plan.python import testing
from reflexbox.plan.python.needs import Needs

RUNNER = (
    r"(pytest|nose2|django-admin test)( |$)"
    r"|python3? (-[WX] ?\S+ )*(-m (pytest|unittest|nose2|django test)( |$)|\S*manage\.py test|\S*runtests\.py)"
)
RUNS_NONE = r" (-V|--version|-h|--help|--co|--collect-only)( |$)"
COVERAGE = r"^(?:python3? -m )?coverage run(?: (?:--(?:source|omit|include|rcfile) \S+|--\S+|-[pa]))*"
REPORTING = (
    r" (--cov-(branch|append)|--(cov(-report|-config|-context|-fail-under)?|junit-?xml)(=\S+| (?!-)\S+)?)(?= |$)"
)


def command(found: Findings, adapter: Adapter, part: Part, needs: Needs) -> Step | None:
    """Only Python has many ways. In the other languages the usual command is the one that a project declares."""
    if part.language == "node":
        return node.test(found.files, part.folder)
    if part.language in compiled.TESTS:
        return compiled.test(found.files, part.language, part.folder)
    if part.language != "python":
        return None
    for declared in sorted(found.tests, key=lambda each: each.rank):
        with suppress(Unusable):
            if step := _plain(found, adapter, declared):
                return testing.tolerant(needs, step)
    usual = testing.usual(needs, part.folder)
    return usual and testing.tolerant(needs, usual)


def _plain(found: Findings, adapter: Adapter, declared: Declared) -> Step | None:
    """The runner's line, without what measures coverage or writes reports."""
    for each in adapter.commands(declared.line, declared.folder):
        text = re.sub(REPORTING, "", re.sub(COVERAGE, "python", shell.expanded(each.text, {})))
        is_runner = re.match(RUNNER, text) and not re.search(rf"[$`{{<>]|/tmp/\.root|{RUNS_NONE}", text)
        if is_runner and found.files.is_folder(each.folder):
            env = environment.usable(replace(found, unused=[], given=[]), adapter, declared.env, each.folder)
            given = {name: shlex.quote(fact.value) for name, fact in env.items()} | each.env
            words = [f"{name}={value}" for name, value in given.items() if not re.search(r"[$`]", value)]
            folder, text = each.folder, re.sub("^pytest", "python -m pytest", text)
            if below := re.fullmatch(r"(python3? )(\S+)/(manage\.py test)", text):  # which looks only where it runs
                folder, text = join(folder, below[2]), below[1] + below[3]
            return Step(" ".join([*words, text]), declared.source, folder)
    return None
