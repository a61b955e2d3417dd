"""What the rules know about old code: the Pythons and the releases with which it no longer works."""

import re

from reflexbox.plan.findings import known
from reflexbox.plan.model import Fact
from reflexbox.plan.python.needs import LOCKS, Needs, locked
from reflexbox.plan.python.requirements import name_of, pin_of

MAX_READ = 300
LAST_COMMIT = "the last commit"
OLDEST_WITH_PROBES = 8


def pins(needs: Needs) -> dict[str, Fact]:
    """By package. A pin with a marker may be for another system or another Python."""
    lock = needs.files.first(needs.folder, *LOCKS) or ""
    found = {name: Fact(version, lock) for name, version in locked(needs.files, needs.folder).items()}
    for line, source in needs.lines().items():
        if (version := pin_of(line)) and not re.search(r";.*(win|darwin|nt|python_\w+ *[<=])", line, re.IGNORECASE):
            found[name_of(line)] = Fact(version, source)
    return found


def bounds(needs: Needs) -> list[Fact]:
    """On packages that are not pinned, and on `python`: by the pins beside them, and by what the code uses."""
    pinned, files = pins(needs), needs.files
    found = [
        Fact(bound, pin.source)
        for name, pin in pinned.items()
        for fixed, listed in known()["pinned"].get(name, ())
        for bound in listed.split()
        if _numbers(pin.value) < _numbers(fixed)
    ]
    unpinned = needs.names().keys() - pinned.keys()
    for rule in known()["removed"]:
        if unpinned & {*rule["with"].split()} and name_of(rule["bounds"].split()[0]) not in pinned:
            for name in files.program(needs.folder, r"\.py$")[:MAX_READ]:
                if use := re.search(rule["sign"], files.text(name)):
                    found += [Fact(bound, files.cite_at(name, use.start())) for bound in rule["bounds"].split()]
                    break
    return list({fact.value: fact for fact in found if name_of(fact.value) not in pinned}.values())


def of_its_time(day: str) -> Fact:
    """Python 3.N came out in the autumn of 2011 + N, and most packages had wheels for it by the next spring."""
    newest = int(day[:4]) - 2012 - (day[5:] < "04")
    return Fact(f"python<3.{max(newest, OLDEST_WITH_PROBES) + 1}", f"{LAST_COMMIT}, of {day}")


def on_packages(found: list[Fact]) -> list[Fact]:
    return [fact for fact in found if name_of(fact.value) != "python"]


def ceiling(found: list[Fact]) -> Fact | None:
    """The first Python that is known not to work."""
    named = [Fact(fact.value.removeprefix("python<"), fact.source) for fact in found if name_of(fact.value) == "python"]
    return min(named, key=lambda fact: _numbers(fact.value), default=None)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", version.replace("*", "999"))[:4]]
