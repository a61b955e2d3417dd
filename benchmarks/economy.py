"""Counts what a model is sent before any question, and the calls of a small review. It needs no key and no Docker.

python -m benchmarks.economy
"""

import json
import tempfile
from contextlib import closing
from typing import NamedTuple, get_args

from reflexbox.models.sessions import Grant
from tests.support.agent import Chat
from tests.support.machine import Machine
from tests.support.model import ScriptedModel, call, say
from tests.support.reviewing import question, reviewer

APP = "def share(total, people):\n    return total / people\n\n\nprint(share(10, 2))\n"


class Count(NamedTuple):
    title: str
    value: int
    limit: int | None = None


def characters(tools):
    """As JSON with a space after each comma and colon, which is on the high side."""
    return len(json.dumps([{key: tool[key] for key in ("name", "description", "input_schema")} for tool in tools]))


def first_request(api, model):
    """At its largest: with every grant, and with a variable to mask."""
    with Chat(api, grants=get_args(Grant)) as chat:
        api.request("PATCH", chat.path, json={"env": {"API_KEY": "made-up-value"}})
        model.play([say("Hello.")])
        chat.ask("Hello?")
        [request] = model.requests
        yield Count("The agent's tools", len(request.tools), 18)
        yield Count("Characters of its system prompt", len(request.system))
        yield Count(
            "Characters of its system prompt and tools", len(request.system) + characters(request["tools"]), 14_000
        )
        for chosen, limit in (("core", 20), ("all", None)):
            listed = api.get(f"{chat.path}/tools", tools=chosen)
            yield Count(f"An MCP client's tools, with --tools {chosen}", len(listed), limit)
            yield Count(f"Characters of those, with --tools {chosen}", characters(listed))


def review(machine, model):
    """One file, two questions, and an investigation of each. The first reads the file before it answers."""
    finding = call("submit_finding", defect=True, title="No people", explanation="It divides by zero.")
    refuted = call("submit_finding", defect=False, title="A wrong total", explanation="It is a constant.")
    turns = {"app.py:2": [call("read_file", path="app.py"), finding], "app.py:5": [refuted]}
    model.play(reviewer({"app.py": [question(2), question(5)]}, turns))
    machine.run("review", "--all", cwd=machine.project({"app.py": APP}), check=True)
    done = sum("task is done" in request.last for request in model.requests)
    yield Count("Model calls of a small review", len(model.requests), 5)
    yield Count("Those that come after their task is done", done, 0)


def counts(machine, model):
    machine.run("server", "start", check=True)
    return [*first_request(machine.api(), model), *review(machine, model)]


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel() as scripted,
        closing(Machine(folder, **scripted.env, REFLEXBOX_RUNTIME="local")) as own,
    ):
        found = counts(own, scripted)
    for count in found:
        print(f"{count.title:<48}{count.value:>7,}" + ("" if count.limit is None else f"  (at most {count.limit:,})"))
    raise SystemExit(any(count.limit is not None and count.value > count.limit for count in found))
