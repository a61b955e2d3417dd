"""The recipes of a Makefile's usual targets. `make` itself is not run: its prerequisites tend to install things."""

import re

from reflexbox.plan.findings import Declared, Findings, Rank

STARTS = ("dev", "run-dev", "devserver", "runserver", "serve", "server", "run", "start")
TESTS = ("test", "tests", "unittest", "test-unit", "pytest")
CHOICES = r"(?m)(?<= )\$[({](if \$[({]\w+[)}],[^,\n]*[)}]$|(\w+_)?(ARGS|OPTS|OPTIONS|FLAGS)[)}](?!\S))"
"""What a person may give to `make test`, such as the tests to run. It is empty otherwise."""


def read(found: Findings, folder: str) -> None:
    files = found.files
    if not (name := files.first(folder, "GNUmakefile", "Makefile", "makefile")):
        return
    text = files.text(name)
    values = dict(re.findall(r"(?m)^(?:export )?(\w+)[ \t]*[:?]?=[ \t]*(.*)$", text))
    for targets, listed in ((STARTS, found.starts), (TESTS, found.tests)):
        rules = (re.search(rf"(?m)^{target}[ \t]*:(?!=).*\n((?:\t.*\n?)+)", text) for target in targets)
        if rule := next(filter(None, rules), None):
            recipe = rule[1][:4000]
            for _ in range(3):  # a variable may name others
                recipe = re.sub(r"(?<!\$)\$[({](\w+)[)}]", lambda use: values.get(use[1], use[0])[:200], recipe)[:4000]
            recipe = re.sub(CHOICES, "", recipe) if targets is TESTS else recipe
            recipe = re.sub(r"(?m)^\t(?:[@+]|-(?=\w+ ))*", "", recipe).replace("$$", "$")
            listed.append(Declared(Rank.MAKEFILE, recipe, files.cite_at(name, rule.start()), folder))
