import json
import sys
import textwrap
from typing import Any

import click

from reflexbox.cli.connect import connect_to, json_option, tools_option
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import revive_link


@click.command(add_help_option=False)
@click.argument("words", nargs=-1, metavar="[SESSION] [TOOL [JSON]]")
@tools_option
@json_option
@click.option("--help", "explains", is_flag=True, help="Show this message, or a TOOL's arguments, and exit.")
def command(words: tuple[str, ...], tools: str, as_json: bool, explains: bool) -> None:
    """Call a tool, as the agent would. Without a TOOL, list them.

    JSON is an object with the tool's arguments; - reads it from stdin.
    """
    rest = list(words)
    named = len(rest) == 3 or (rest and set(rest[0]) <= set("0123456789abcdef"))
    name = rest.pop(0) if named else None
    if len(rest) > 2:
        raise click.UsageError("Put the JSON in single quotes.")
    if explains and not rest:
        return click.echo(click.get_current_context().get_help())
    client, session = connect_to(name)
    if explains:
        return click.echo(_manual(rest[0], client.get(f"/sessions/{session}/tools", tools="all")))
    if not rest:
        listed = client.get(f"/sessions/{session}/tools", tools=tools)
        return click.echo(json.dumps(listed) if as_json else "\n".join(map(_summary, listed)))
    arguments = _arguments(rest[1]) if rest[1:] else {}
    revive_link(client, session)
    reply = client.call_with(session, rest[0], arguments, sync=True)
    return click.echo(json.dumps(reply._asdict()) if as_json else reply.text)


def _arguments(given: str) -> dict[str, object]:
    try:
        arguments = json.loads(sys.stdin.buffer.read() if given == "-" else given)
    except (ValueError, RecursionError) as error:
        raise Problem(Code.INVALID, f"The arguments are not JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise Problem(Code.INVALID, 'The arguments must be a JSON object, like {"path": "app.py"}.')
    return arguments


def _summary(tool: dict[str, Any]) -> str:
    schema = tool["input_schema"]
    names = ", ".join(name + ("?" if name not in schema.get("required", []) else "") for name in schema["properties"])
    return f"{tool['name']}({names})\n{textwrap.indent(tool['description'], '    ')}"


def _manual(name: str, listed: list[dict[str, Any]]) -> str:
    if not (tool := next((each for each in listed if each["name"] == name), None)):
        raise Problem(Code.NOT_FOUND, f"This session has no tool {name}. `reflexbox call` lists those that it has.")
    rows = [_summary(tool)]
    for argument, schema in tool["input_schema"]["properties"].items():
        default = f"By default {json.dumps(schema['default'])}." if schema.get("default") is not None else ""
        told = filter(None, [schema.get("description"), default])
        rows.append(f"  {argument} ({_kind(schema, tool['input_schema'].get('$defs', {}))}): {' '.join(told)}")
    return "\n".join(rows)


def _kind(schema: dict[str, Any], named: dict[str, Any]) -> str:
    """Such as `list of {file: string, hits?: integer}`."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        return _kind(named.get(name, {}), {other: each for other, each in named.items() if other != name})
    if "enum" in schema:
        return " or ".join(map(json.dumps, schema["enum"]))
    if "anyOf" in schema:
        return " or ".join(_kind(each, named) for each in schema["anyOf"] if each.get("type") != "null")
    if fields := schema.get("properties"):
        marks = {name: "" if name in schema.get("required", []) else "?" for name in fields}
        return "{" + ", ".join(f"{name}{marks[name]}: {_kind(each, named)}" for name, each in fields.items()) + "}"
    return f"list of {_kind(schema['items'], named)}" if "items" in schema else str(schema.get("type", "any"))
