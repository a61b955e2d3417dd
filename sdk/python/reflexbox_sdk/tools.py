"""The app's own tools."""

from __future__ import annotations

from collections.abc import Coroutine, Iterable, Mapping
from typing import Any, Callable, NamedTuple, overload

from reflexbox_sdk import loops
from reflexbox_sdk.link import Json, link
from reflexbox_sdk.plain import text_of

MAX_RESULT = 50_000
TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}

Handler = Callable[[Json], object]


class Tool(NamedTuple):
    """One made by the Claude Agent SDK's `tool` has the same fields, and works too."""

    name: str
    description: str
    input_schema: Mapping[str, Any]
    handler: Handler


@overload
def tool(name: str, description: str, input_schema: Mapping[str, Any]) -> Callable[[Handler], Tool]: ...
@overload
def tool(name: str, description: str, input_schema: Mapping[str, Any], handler: Handler) -> Tool: ...
def tool(name: str, description: str, input_schema: Mapping[str, Any], handler: Handler | None = None) -> Any:
    """Without a handler, a decorator. The schema is JSON Schema, or types by name such as `{"id": int}`.

    The handler, plain or async, gets the arguments as a dict. It returns `{"content": [{"type": "text", "text": …}]}`,
    or any other value, which is shown as text.
    """
    if handler:
        return Tool(name, description, input_schema, handler)
    return lambda handler: Tool(name, description, input_schema, handler)


def _json_schema(schema: Mapping[str, Any]) -> Json:
    if schema.get("type") == "object":
        return dict(schema)
    kinds = {name: TYPES.get(getattr(kind, "__origin__", kind)) for name, kind in schema.items()}
    properties = {name: {"type": kind} if kind else {} for name, kind in kinds.items()}
    return {"type": "object", "properties": properties, "required": list(schema)}


def _call(chosen: Tool, args: Json) -> Json:
    if missing := [name for name in _json_schema(chosen.input_schema).get("required", ()) if name not in args]:
        raise TypeError(f"Missing: {', '.join(missing)}")
    result = chosen.handler(args)
    if isinstance(result, Coroutine):
        result = loops.finish(result)
    if not (isinstance(result, dict) and isinstance(result.get("content"), list)):
        result = {"content": [{"text": "" if result is None else text_of(result)}]}
    text = "\n".join(part.get("text", f"[{part.get('type')}]") for part in result["content"])
    return {"text": text[:MAX_RESULT], "is_error": bool(result.get("is_error") or result.get("isError"))}


def offer(tools: Iterable[Tool]) -> list[Json]:
    """Have the link answer calls of these tools. Returns their descriptions."""
    if named := {each.name: each for each in tools}:
        link.methods["tool"] = lambda name, args: _call(named[name], args)
    return [
        {"name": name, "description": each.description, "input_schema": _json_schema(each.input_schema)}
        for name, each in named.items()
    ]
