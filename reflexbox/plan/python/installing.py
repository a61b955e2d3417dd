"""The script that installs a Python project."""

import shlex

from reflexbox.plan.files import table, within
from reflexbox.plan.model import Fact, Install
from reflexbox.plan.python.limits import pins
from reflexbox.plan.python.needs import LOCKS, Needs, locked
from reflexbox.plan.python.requirements import AS_OF, CONSTRAINT

MAX_PINS = 400


def install(needs: Needs, name: str, native: str, source: str, bounds: list[Fact], as_of: str | None) -> Install:
    """`native` is the project's own installer. Where that fails or there is none, each package gets its chance."""
    pinned, names = pins(needs), needs.names()
    limits = [fact.value for fact in bounds]
    if native or needs.files.first(needs.folder, "pdm.lock"):
        limits += [f"{package}=={version}" for package, version in locked(needs.files, needs.folder).items()]
    own = [["-e ."]] if needs.packaged and "-e ." not in needs.needed else []
    groups = list({tuple(group): group for group in [*own, *needs.wanted] if group}.values())
    terms = [*(CONSTRAINT + limit for limit in limits), *([AS_OF + as_of] if as_of else [])]
    script = _leniently([*needs.needed, *terms], groups)
    if native and not bounds and (not as_of or needs.files.first(needs.folder, *LOCKS)):  # it can be told of neither
        options = [f"--extra={extra}" for extra in needs.extras] + [f"--group={group}" for group in needs.groups]
        options += ["--all-packages"] if table(needs.pyproject, "tool", "uv", "workspace") else []
        rest = _leniently(terms, groups)
        script = f"if {native.replace('$OPTIONS', shlex.join(options))}; then\n  {rest}\nelse\n  {script}\nfi"
    exact = [f"{package}=={pin.value}" for package, pin in pinned.items() if package in names or native]
    return Install(name, "python", needs.folder, script, source, exact[:MAX_PINS], needs.asks_git)


def files_used(needs: Needs) -> set[str]:
    sources = {source.rpartition(":")[0] for source in needs.lines(development=True).values()}
    named = {line[3:] for group in [needs.needed, *needs.wanted] for line in group if line.startswith("-r ")}
    return {within(needs.folder, name) for name in sources if name} | named


def _leniently(needed: list[str], groups: list[list[str]]) -> str:
    """Each argument is the text of a requirements file. The first is what the app needs."""
    return shlex.join(["leniently", *("\n".join(lines) for lines in (needed, *groups))])
