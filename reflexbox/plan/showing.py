"""The plan in words: a few lines at a start, or whole."""

import re
from collections.abc import Iterator

from reflexbox.images.catalog import BASE, LANGUAGES
from reflexbox.plan.model import Plan, Step, Tool

Row = tuple[str, str, str]
"""A heading, what is planned, and the evidence."""
BRIEF_WIDTH, BRIEF_SOURCES = 150, 6


def whole(plan: Plan) -> list[str]:
    rows = [*_rows(plan)]
    for name, fact in plan.env.items():
        rows.append(("variable", f"{name}={'…' if fact.private else fact.value}", fact.source))
    rows += [("or start", start.line, start.source) for start in plan.other_starts]
    rows += [("not used", fact.value, fact.source) for fact in plan.unused]
    return [_line(heading, what, source) for heading, what, source in rows]


def brief(plan: Plan) -> list[str]:
    """Nothing where a person named the start and there is no more to it."""
    inferred = not plan.start or plan.start.inferred or plan.other_starts
    has_setup = plan.tools[0].version or plan.packages or plan.installs or plan.services or plan.prepare
    if not (inferred or has_setup or plan.unreadable):
        return []
    lines = [
        _line(heading, what if len(what) < BRIEF_WIDTH or heading == "start" else f"{what[:BRIEF_WIDTH]}…", source)
        for heading, what, source in _rows(plan)
    ]
    rest = {
        "variables": list(plan.env),
        "or start": [start.line[:60] for start in plan.other_starts if not plan.undecided],
        "not used": list(dict.fromkeys(fact.source for fact in plan.unused)),
    }
    for heading, names in rest.items():
        if names:
            more = f" and {len(names) - BRIEF_SOURCES} more" if names[BRIEF_SOURCES:] else ""
            lines.append(_line(heading, ", ".join(names[:BRIEF_SOURCES]) + more, "see `reflexbox plan`"))
    return lines


def _rows(plan: Plan) -> Iterator[Row]:
    yield from (("unreadable", f"{fact.source} {fact.value}", "") for fact in plan.unreadable)
    yield from (("toolchain", _tool(tool, plan), tool.source) for tool in plan.tools if tool.language != BASE)
    for source in dict.fromkeys(fact.source for fact in plan.packages):
        yield "packages", ", ".join(fact.value.rstrip("?") for fact in plan.packages if fact.source == source), source
    yield from (("install", f"with {install.name}", install.source) for install in plan.installs)
    yield from (("hold back", fact.value, fact.source) for fact in plan.limits)
    for service in plan.services:
        instead = f", the nearest to {service.stands_for}" if service.stands_for else ""
        yield "service", service.value + instead, service.source
    yield from (_step("prepare", step) for step in plan.prepare)
    yield _step("start", plan.start) if plan.start else ("start", plan.trouble or "none: there is no app to run", "")
    yield from (("beside it", f"{each.name}: {each.line}", each.source) for each in plan.processes)
    if plan.test:
        yield _step("test", plan.test)


def _step(heading: str, step: Step) -> Row:
    return heading, step.line, step.source


def _tool(tool: Tool, plan: Plan) -> str:
    if len(tool.choices) > 1 and any(install.pins for install in plan.installs):
        return f"{tool.language} {tool.choices[0]}, or the newest for which the pins have wheels"
    return f"{tool.language} {tool.version or ('' if tool.source == '--image' else LANGUAGES[tool.language].default)}"


def _line(heading: str, what: str, source: str) -> str:
    return one_line(f"{heading:<11}{what.rstrip()}" + (f"  ({source})" if source else ""))


def one_line(line: str) -> str:
    """A project's text must not be able to move the cursor or forge a line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e]", lambda found: ascii(found[0])[1:-1], line)
