"""The system prompt. It is cached and signed for a whole conversation, so whatever can change is in the briefing."""

from collections.abc import Callable, Collection
from importlib.resources import files

from reflexbox.models.runs import RunKind
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.toolkit import manifest


def prompt(name: str) -> str:
    return files(__package__).joinpath(f"prompts/{name}.md").read_text(encoding="utf-8").strip()


def _toolkit() -> str:
    return f"The shell also has {', '.join(entry.command for entry in manifest.entries())}."


HABITS: dict[str, Callable[[], str]] = {
    "edit_file": lambda: prompt("fixing"),
    "prove_fix": lambda: prompt("proof"),
    "debug_trace": lambda: prompt("debugging"),
    "exec_shell": _toolkit,
}
"""By the tool that each is about. A conversation that lacks the tool is not told."""


def system_prompt(session: Session, kind: RunKind, tools: Collection[str]) -> str:
    """`tools` are the table's own names."""
    row = session.row
    masking = prompt("masking") if row.env or row.former_env else None
    if kind == RunKind.REVIEW:
        parts = [prompt(kind), _toolkit() if "exec_shell" in tools else None, masking]
    else:
        grants = f"This session's grants: {', '.join(row.grants) or 'none, so files are read-only'}."
        attached = prompt("attached") if row.runtime == "attached" else None
        habits = [habit() for tool, habit in HABITS.items() if tool in tools]
        parts = [prompt("agent"), prompt(kind), grants, attached, *habits, masking]
    return "\n\n".join(filter(None, parts))
