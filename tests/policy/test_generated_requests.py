"""Schemathesis makes requests from the server's own OpenAPI description, valid and not, and none may get a 500.

`FUZZ_EXAMPLES=100` goes deeper, `FUZZ_SEED` goes elsewhere, and `FUZZ_DATABASE_URL` tries another database.
"""

import os
from contextlib import suppress

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from reflexbox.errors import Code, Problem
from tests.support.agent import Chat
from tests.support.machine import Machine, free_port

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))
RUNS_OR_FETCHES = {"command", "test_command", "setup", "image", "node_args", "grants", "shell", "reach"}
ODD = ["\0", "\ud800", 2**31, 2**63, 10**30, -1]


def harmless(body, nowhere):
    """Nothing that was generated is run or dialled: the sandboxes here are plain processes on this machine."""
    if not isinstance(body, dict):
        return body
    kept = {key: harmless(value, nowhere) for key, value in body.items() if key not in RUNS_OR_FETCHES}
    return kept | ({"url": nowhere} if "url" in kept else {}) | ({"env": {}} if kept.get("env") else {})


def spoilt(values, data):
    """With one value that databases and encoders dislike, and that a generator seldom finds."""
    if not (isinstance(values, dict) and values):
        return values
    return values | {data.draw(st.sampled_from(sorted(values))): data.draw(st.sampled_from(ODD))}


class Target:
    """Ids of things that exist, since a made-up one gets no further than a 404."""

    def __init__(self, client):
        self.client, self.ids = client, {}

    def renew(self):
        with suppress(Problem, KeyError):
            self.client.get(f"/sessions/{self.ids['session_id']}")
            self.client.get(f"/reviews/{self.ids['review_id']}/progress")
            return
        chat = Chat(self.client, grants=[])
        run = chat.cancel(chat.start("Hello"))
        review = self.client.post(f"{chat.path}/reviews", {"agent": "client"})
        self.ids = {"session_id": chat.id, "run_id": run["id"], "conversation_id": run["conversation_id"]}
        self.ids |= {"review_id": review["id"], "name": "read_file"}


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    own = Machine(
        folder,
        REFLEXBOX_RUNTIME="local",
        REFLEXBOX_SHARED_LOCAL_RUNTIME="true",
        REFLEXBOX_DATABASE_URL=os.environ.get("FUZZ_DATABASE_URL", ""),
        DOCKER_HOST=f"unix://{folder}/none",
        ANTHROPIC_API_KEY="",
    )
    own.run("server", "start", check=True)
    yield own
    for session in own.api().get("/sessions"):
        own.api().request("DELETE", f"/sessions/{session['id']}")
    own.run("server", "stop")


def test_no_request_gets_a_500(machine):
    nowhere = f"http://127.0.0.1:{free_port()}/none"
    client, http, failures = machine.api(), requests.Session(), {}
    http.trust_env = False
    target, schema = Target(client), schemathesis.openapi.from_dict(client.get("/openapi.json"))
    operations = [found.ok() for found in schema.get_all_operations()]
    answered = set()

    def send(case, data):
        if data.draw(st.integers(0, 3)) < 3:
            ids = target.ids
            case.path_parameters = {name: ids.get(name, value) for name, value in case.path_parameters.items()}
        case.body = harmless(case.body, nowhere)
        request = case.as_transport_kwargs(client.url)
        request["headers"]["Authorization"] = f"Bearer {client.token}"
        if data.draw(st.booleans()):
            query = spoilt(request.get("params") or {}, data)
            request["params"] = {name: str(value).encode(errors="replace") for name, value in query.items()}
            request["json"] = spoilt(request.get("json"), data)
        assert request["url"].startswith(f"{client.url}/")
        with http.request(**request, stream=True, allow_redirects=False, timeout=120) as reply:
            answered.add((case.operation.label, reply.ok))
            if reply.ok and case.path.endswith("/fork"):
                client.request("DELETE", f"/sessions/{reply.json()['id']}")
            if reply.status_code in (500, 502):
                failures[case.operation.label] = (reply.url, reply.request.body)

    for operation in operations:
        target.renew()
        valid, invalid = (operation.as_strategy(generation_mode=mode) for mode in GenerationMode)
        bounded = settings(
            max_examples=EXAMPLES,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        seed(int(os.environ.get("FUZZ_SEED", 0)))(bounded(given(valid | invalid, st.data())(send)))()
    assert failures == {}, (machine.data / "server.log").read_text()[-3000:]
    assert len({label for label, _ in answered}) == len(operations)
    assert sum(ok for _, ok in answered) > len(operations) / 2


BODIES = {
    "POST /sessions": {"name": "a", "project": "a", "env": {"A": "a"}, "launch": {"args": ["a"], "cwd": "a"}},
    "POST /sessions/{session_id}/runs": {"message": "a", "conversation_id": "a"},
    "POST /sessions/{session_id}/stdin": {"text": "a"},
    "POST /sessions/{session_id}/changes/applied": {"base": "a", "state": "a"},
    "POST /sessions/{session_id}/rollback": {"name": "a"},
    "PUT /sessions/{session_id}/note": {"text": "a"},
    "POST /sessions/{session_id}/reviews/plan": {"budget": 1, "scope": {"files": ["a"], "globs": ["a"]}},
    "POST /sessions/{session_id}/reviews": {
        "agent": "client",
        "scope": {"ignored": ["a"], "changed": {"app.py": [[1, 1]]}},
    },
    "POST /reviews/{review_id}/resume": {"budget": 1},
    "POST /reviews/{review_id}/fixes": {"findings": ["a"], "budget": 1},
    "POST /uploads/sift": {"names": ["a"], "deciding": {".gitignore": "a"}},
    "POST /markdown": {"text": "a"},
}
SLOW_OR_DIALLING = {"wait_for", "http_request", "run_app", "start_process", "restart_process", "chat"}


def variants(value):
    """The value with each odd one at each place in it."""
    if isinstance(value, dict):
        return [value | {key: each} for key in value for each in variants(value[key])]
    if isinstance(value, list):
        return [[each, *value[1:]] for each in variants(value[0])]
    return [odd for odd in [*ODD, float("nan"), float("inf")] if isinstance(odd, str) == isinstance(value, str)]


def test_no_odd_value_in_a_sound_request_or_tool_call_is_a_fault_of_the_server(machine):
    """A tool's arguments are not in the OpenAPI description, and few generated bodies are sound but for one value."""
    client, faults = machine.api(), {}
    target = Target(client)
    target.renew()
    session = f"/sessions/{target.ids['session_id']}"
    client.request("PATCH", session, json={"grants": ["write"]})
    tries = [(label, each) for label, body in BODIES.items() for each in variants(body)]
    for tool in client.get(f"{session}/tools"):
        fields = tool["input_schema"]["properties"] if tool["name"] not in SLOW_OR_DIALLING else {}
        sound = {name: "app.py" if "'string'" in str(field) else 1 for name, field in fields.items()}
        needed = {name: sound[name] for name in tool["input_schema"].get("required", []) if name in sound}
        for name in sound.keys() - RUNS_OR_FETCHES:
            tries += [(f"POST {session}/tools/{tool['name']}", needed | {name: odd}) for odd in variants(sound[name])]
    for label, body in tries:
        method, path = label.format(**target.ids).split()
        try:
            client.request(method, path, json=body, timeout=60)
        except Problem as problem:
            if problem.code == Code.INTERNAL:
                faults[label, ascii(body)] = problem.message
    assert not faults, "\n".join(map(str, faults.items()))
    assert len(tries) > 200
    assert client.get("/overview")["sessions"]
