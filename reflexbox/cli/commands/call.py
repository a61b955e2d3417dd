import json
import sys
import textwrap
from typing import Any

import click

from reflexbox.cli.connect import connect_to, json_option, tools_option
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import revive_link


@click.command()
@click.argument("words", nargs=-1, metavar="[SESSION] [TOOL [JSON]]")
@tools_option
@json_option
def command(words: tuple[str, ...], tools: str, as_json: bool) -> None:
    """Call a tool, as the agent would. Without a TOOL, list them.

    JSON is an object with the tool's arguments; - reads it from stdin.
    """
    rest = list(words)
    named = len(rest) == 3 or (rest and set(rest[0]) <= set("0123456789abcdef"))
    name = rest.pop(0) if named else None
    if len(rest) > 2:
        raise click.UsageError("Put the JSON in single quotes.")
    client, session = connect_to(name)
    if not rest:
        listed = client.get(f"/sessions/{session}/tools", tools=tools)
        return click.echo(json.dumps(listed) if as_json else "\n".join(map(_summary, listed)))
    arguments = _arguments(rest[1]) if rest[1:] else {}
    revive_link(client, session)
    reply = client.call(session, rest[0], **arguments)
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
