"""Judges a shell command by the rules. A hook runs this before every command, so it imports little."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from reflexbox.sandbox.guard.syntax import Command

MAX_COMMAND = 100_000
ACTIONS = ("block", "advise", "off")
FINDS_FILES = {"r", "R", "l", "L", "recursive", "files-with-matches", "files-without-match"}
"""With one of these, grep is looking for files, which jq does not do."""
_defaults: list[dict[str, Any]] = []


def rules(actions: dict[str, str]) -> list[dict[str, Any]]:
    """The rules, each with the action that the user chose for it, if any."""
    if not _defaults:
        with open(os.path.join(os.path.dirname(__file__), "rules.json"), "rb") as file:
            _defaults.extend(json.load(file))
    return [rule | {"action": actions.get(rule["name"], rule["action"])} for rule in _defaults]


def on_path(tool: str, env: dict[str, str] | None = None) -> bool:
    return any(os.access(os.path.join(folder, tool), os.X_OK) for folder in os.get_exec_path(env))


def judge(text: str, actions: dict[str, str], env: dict[str, str] | None = None) -> dict[str, Any]:
    """`decision` is block, advise, raw or allow. When a rule matched: its `tool`, `on_path`, and a `message`."""
    active = [rule for rule in rules(actions) if rule["action"] != "off"]
    if len(text) > MAX_COMMAND or not any(name.split()[0] in text for rule in active for name in rule["commands"]):
        return {"decision": "allow"}
    from reflexbox.sandbox.guard.syntax import Script

    script = Script(text)
    verdicts = [
        _verdict(rule, command, script.raw, on_path(rule["tool"], env))
        for command in script.commands
        for rule in active
        if _matches(rule, command)
    ]
    order = ("block", "advise", "raw", "allow")
    return min(verdicts, key=lambda verdict: order.index(verdict["decision"]), default={"decision": "allow"})


def _matches(rule: dict[str, Any], command: Command) -> bool:
    names = {command.name, f"{command.name} -i"} if command.options & {"i", "in-place"} else {command.name}
    if names.isdisjoint(rule["commands"]) or (command.name == "grep" and command.options & FINDS_FILES):
        return False
    if sources := command.sources():
        return all(source.lower().endswith(tuple(rule.get("files", ()))) for source in sources)
    if not command.upstream:
        return False
    line = f" {command.upstream.name} {' '.join(command.upstream.arguments)} "
    return any(
        f" {sign} " in line if sign[0] == "-" else line.startswith(f" {sign} ") for sign in rule.get("after", ())
    )


def _verdict(rule: dict[str, Any], command: Command, raw: bool, present: bool) -> dict[str, Any]:
    import shlex

    file = next(iter(command.sources()), "")
    piped = not file or "://" in file
    attempt = rule["try"].replace(" {file}", "" if piped else f" {shlex.quote(file)}")
    message = f"Use {rule['tool']} in place of {command.name} here: {rule['why']}. Try: {attempt}"
    decision = "raw" if raw else rule["action"] if present else "allow"
    if decision == "block":
        message += "\nNothing was run. If the text tool really is right, end the command with `# raw`."
    return {"decision": decision, "tool": rule["tool"], "on_path": present, "message": message}
