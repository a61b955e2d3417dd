"""Folds the table's tools into the few of `core.toml`, and a call of one of those back into the table's own."""

import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import Grant
from reflexbox.models.tools import ToolInfo

Schema = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """`core.toml` explains the fields."""

    name: str
    about: str
    takes: str = ""
    actions: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    needs: dict[str, Grant] = field(default_factory=dict)
    nested: bool = False
    agent: bool = True

    @property
    def members(self) -> dict[str, str]:
        return self.actions or {self.name: self.takes}

    def action(self, tool: str) -> str:
        """It is the tool's own name, so a reply that names a tool holds for both lists."""
        return tool.removeprefix(f"{self.name}_")

    def describe(self, tools: list[ToolInfo], grants: Collection[Grant]) -> ToolInfo:
        """With those of its members that are on offer."""
        shown = {tool.name: self._arguments(tool, grants) for tool in tools}
        properties = {name: schema for arguments in shown.values() for name, schema in arguments.items()}
        rows, required = [self.about], tools[0].input_schema.get("required", [])
        if self.actions:
            rows += [self._signature(tool, shown[tool.name]) for tool in tools]
            action = {"type": "string", "enum": [self.action(tool.name) for tool in tools]}
            properties = {"action": action} | ({"arguments": {"type": "object"}} if self.nested else properties)
            required = ["action"]
        return ToolInfo(
            name=self.name,
            description="\n".join(rows),
            input_schema={"type": "object", "properties": properties} | ({"required": required} if required else {}),
            grant=tools[0].grant if len({tool.grant for tool in tools}) == 1 else None,
            read_only=all(tool.read_only for tool in tools),
            destructive=any(tool.destructive for tool in tools),
            open_world=any(tool.open_world for tool in tools),
        )

    def _arguments(self, tool: ToolInfo, grants: Collection[Grant]) -> dict[str, Schema]:
        whole = tool.input_schema
        return {
            name: _bare(whole["properties"][name], whole) | ({"description": note} if note else {})
            for name in [*whole.get("required", []), *self.members[tool.name].partition(":")[0].split()]
            if name in whole["properties"] and (name not in self.needs or self.needs[name] in grants)
            for note in [self.notes.get(name)]
        }

    def _signature(self, tool: ToolInfo, arguments: Iterable[str]) -> str:
        names = ", ".join(name if name in tool.input_schema.get("required", []) else f"{name}?" for name in arguments)
        return f"{self.action(tool.name)}({names}){''.join(self.actions[tool.name].partition(':')[1:])}"


def _bare(schema: Schema, root: Schema) -> Schema:
    """Only the shape. Limits and defaults are the table's to enforce, and its refusal names them."""
    if reference := schema.get("$ref"):
        return _bare(root["$defs"][reference.rpartition("/")[2]], root)
    if "anyOf" in schema:
        options = [_bare(option, root) for option in schema["anyOf"] if option.get("type") != "null"]
        return options[0] if len(options) == 1 else {"anyOf": options}
    bare: Schema = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    if "items" in schema:
        bare["items"] = _bare(schema["items"], root)
    if "properties" in schema:
        bare["properties"] = {name: _bare(each, root) for name, each in schema["properties"].items()}
    return bare


@cache
def entries() -> dict[str, Entry]:
    stated = tomllib.loads(files(__package__).joinpath("core.toml").read_text("utf-8"))
    return {name: Entry(name, **facts) for name, facts in stated.items()}


def fold(tools: list[ToolInfo], grants: Collection[Grant], *, agent: bool, whole: bool = False) -> list[ToolInfo]:
    """The core tools that those make. One that no entry places is left out, or with `whole`, kept as it is."""
    left, folded = {tool.name: tool for tool in tools}, []
    for entry in entries().values():
        if (entry.agent or not agent) and (members := [left.pop(name) for name in entry.members if name in left]):
            folded.append(entry.describe(members, grants))
    return [*folded, *left.values()] if whole else folded


def unfold(name: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The call as the table knows it. All that decides what is allowed goes by this, never by a family's name."""
    if not ((entry := entries().get(name)) and entry.actions):
        return name, arguments
    rest = dict(arguments)
    action = rest.pop("action", None)
    if not (tool := next((tool for tool in entry.actions if action in (tool, entry.action(tool))), None)):
        raise Problem(Code.INVALID, f"{name} takes an action: {', '.join(map(entry.action, entry.actions))}.")
    if rest.keys() == {"arguments"} and isinstance(rest["arguments"], dict | None):
        rest = rest["arguments"] or {}
    return tool, rest
