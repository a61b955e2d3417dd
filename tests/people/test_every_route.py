"""Every route of the server, tried by everyone who should not get in and by the guests who should."""

import json
from types import SimpleNamespace

import pytest
from fastapi.routing import iter_route_contexts
from starlette.routing import Mount, WebSocketRoute
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from reflexbox.launcher import Server
from reflexbox.orchestrator.people.auth import Auth
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.orchestrator.tools import toolbox
from tests.support.machine import eventually
from tests.support.team import SERVER, preview_host

# Who may use each route. Paths that begin with a slash are from the server's root, and the others from /api/v1/.
# S is sessions/{session_id}.
ROUTES = {
    "anyone": """
        GET /, GET /web, GET /healthz, GET /readyz, GET openapi.json,
        GET sign-in, GET sign-in/start, GET sign-in/callback, POST sign-in/redeem, POST sign-in/terminal
    """,
    "person": """
        GET me, GET users, GET tokens, POST tokens, DELETE tokens/{token_id},
        POST tickets, POST tickets/void, POST sign-out,
        GET sessions, POST sessions, GET overview, GET events, GET samples, GET reviews, WS attach,
        GET uploads/choices, POST uploads/sift, POST markdown, POST samples/held,
        GET removed-sessions, POST removed-sessions/{removed_id}/restore, DELETE removed-sessions/{removed_id}
    """,
    "admin": """
        POST users, PATCH users/{name}, PUT model-key,
        GET admin/audit, GET admin/usage, GET admin/queue, GET admin/workers, GET /metrics
    """,
    "view": """
        GET S, GET S/start,
        GET S/logs, GET S/logs/stream, GET S/logs/search, GET S/source, GET S/tools, POST S/tools/{name},
        GET S/changes, GET S/changes/patch, GET S/checkpoints, GET S/proofs, GET S/proofs/{proof_id}/patch,
        GET S/services, GET S/changes/tables, GET S/logs/download, GET S/activity, GET S/resolved-crashes,
        GET S/approvals, GET S/note, GET S/shares, GET S/conversations, GET conversations/{conversation_id},
        GET runs/{run_id}, GET reviews/{review_id}, GET reviews/{review_id}/progress, GET reviews/{review_id}/sarif,
        GET reviews/{review_id}/summary, GET S/diagnoses/{diagnosis_id}, GET S/fixes, GET S/fixes/{fix_id}, POST /mcp
    """,
    "control": """
        POST S/stdin, POST S/checkpoints, POST S/rollback, WS S/channels, POST S/runs, POST S/conversations,
        POST runs/{run_id}/cancel, POST S/reviews/plan, POST S/reviews, POST reviews/{review_id}/cancel,
        POST reviews/{review_id}/resume, POST reviews/{review_id}/fixes,
        POST reviews/{review_id}/findings/{finding}/replay, POST S/stop, POST S/changes/discard,
        POST S/fixes, POST S/fixes/{fix_id}/cancel, POST S/fixes/{fix_id}/resume, PUT S/resolved-crashes/{crash_id}
    """,
    "manage": """
        PATCH S, DELETE S, PUT S/shares/{user}, DELETE S/shares/{user}, POST S/fork, POST S/baseline,
        PUT S/workspace, PUT S/archive/workspace, POST S/examples/{name}, POST S/clone, PUT S/history,
        DELETE reviews/{review_id}, PUT S/seed, PUT S/workspace/over/{upload}
    """,
    "own": """
        WS S/link, POST S/changes/apply, GET S/changes/edits, POST S/changes/applied, POST S/changes/commit,
        POST S/approvals/{approval_id}, PUT S/note, POST S/sync
    """,
    "worker": """
        POST runs/{run_id}/claim, POST runs/{run_id}/progress, POST runs/{run_id}/calls, POST runs/{run_id}/finish
    """,
}
# What each caller gets. IN is any answer but a refusal. `agent` is the token of another run in the same session.
IN, UNTRIED = "in", None
CALLERS = ("stranger", "member", "agent", "viewer", "controller", "admin")
EXPECTED = {
    "anyone": (IN, IN, IN, IN, IN, IN),
    "person": (401, IN, 403, IN, IN, IN),
    "admin": (401, 403, 403, 403, 403, IN),
    "view": (401, 404, 403, IN, IN, IN),
    "control": (401, 404, 403, 403, IN, UNTRIED),
    "manage": (401, 404, 403, 403, 403, UNTRIED),
    "own": (401, 404, 403, 403, 403, 403),
    "worker": (401, 404, 404, 404, 404, 404),
}
ENDINGS = {"/mcp": "?session={session_id}", "/web": "/main.js", "/api/v1/attach": "?title=app&session=none"}
MADE_UP = ("{token_id}", "{proof_id}", "{finding}", "{removed_id}", "{diagnosis_id}", "{fix_id}")
"""With one of these in the path, a caller who is let in is told that there is no such thing."""
VIEWING_TOOLS = """
    debug_get_call_stack debug_get_state debug_list_breakpoints get_changes get_crashes get_injected_state
    get_injection_logs get_metrics get_output_logs get_plan
    get_process_state get_review list_directory list_watches query_database read_file
    reflexive_self_knowledge search_files search_logs wait_for
""".split()  # noqa: SIM905
OWNERS_TOOLS = ["apply_changes", "enable_mcp_server", "remember"]


def table():
    for level, rows in ROUTES.items():
        for method, path in map(str.split, rows.split(",")):
            path = "sessions/{session_id}" + path[1:] if path[0] == "S" else path
            yield method, path if path[0] == "/" else f"/api/v1/{path}", level


def served():
    for route in iter_route_contexts(Server(ServerSettings.load(), False, None).config.app.routes):
        if isinstance(route.original_route, WebSocketRoute):
            yield "WS", route.path or route.starlette_route.path
        elif isinstance(route.original_route, Mount):
            yield "GET", route.path
        else:
            yield from ((method, route.path) for method in route.methods or ["POST"] if method != "HEAD")


def test_the_table_has_every_route():
    known, real = {(method, path) for method, path, _ in table()}, set(served())
    assert not real - known, (
        f"Decide who may use {sorted(real - known)}. Give each the matching dependency from http/access.py, and add it "
        f"to ROUTES in {__file__} under one of: {', '.join(ROUTES)}. A new path parameter needs a value in `scene`."
    )
    assert not known - real, f"These are gone, so take them out of ROUTES: {sorted(known - real)}"


@pytest.fixture(scope="module")
def scene(team):
    olga, member, viewer, controller = map(team.add, ("olga", "mel", "vic", "con"))
    session = team.session(
        olga, grants=["write", "shell", "debug", "eval"], app=SERVER, view=viewer, control=controller
    )
    run, other = (olga.post(f"{session}/runs", {"message": "Why?"}) for _ in range(2))
    for each in (other, run):
        olga.post(f"/runs/{each['id']}/cancel")
    auth = Auth(Database(sqlite_url(team.machine.data)), "unused")
    agent = auth.issue(olga.get("/me")["id"], session_id=run["session_id"], run_id="another")
    hidden = {
        "session_id": run["session_id"],
        "run_id": run["id"],
        "conversation_id": run["conversation_id"],
        "review_id": olga.post(f"{session}/reviews", {"agent": "client", "shell": False})["id"],
    }
    others = dict.fromkeys(["token_id", "proof_id", "finding", "approval_id", "removed_id", "fix_id"], "none")
    tokens = ["wrong", member.token, agent, viewer.token, controller.token, team.admin.token]
    return SimpleNamespace(
        olga=olga,
        session=session,
        hidden=hidden,
        values=hidden
        | others
        | {"name": "get_process_state", "user": "mel", "diagnosis_id": 1, "crash_id": 1, "upload": "0" * 32},
        tokens=dict(zip(CALLERS, tokens, strict=True)),
        preview=preview_host(olga, session),
    )


def knock(http, method, path, token, body=None):
    """The status, and the text of anything but a stream. The default body is wrong, so that little is done."""
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    if method == "WS":
        try:
            with connect(f"ws://{http.base_url.netloc.decode()}{path}", additional_headers=headers, proxy=None):
                return 101, ""
        except InvalidStatus as refusal:
            return refusal.response.status_code, refusal.response.body.decode()
    with http.stream(method, path, headers=headers, json=body or {"role": "?"}) as reply:
        endless = method == "GET" and "event-stream" in reply.headers.get("content-type", "")
        return reply.status_code, "" if endless else reply.read().decode()


def test_tools_keep_to_the_callers_access_over_http_and_mcp(http, scene):
    def mcp(who, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        text = knock(http, "POST", f"/mcp?session={scene.hidden['session_id']}", scene.tokens[who], message)[1]
        return json.loads(text[text.index("{") :])["result"]

    everything = set(toolbox.table())
    for who, allowed in (("viewer", set(VIEWING_TOOLS)), ("controller", everything - set(OWNERS_TOOLS))):
        listed = knock(http, "GET", f"/api/v1{scene.session}/tools", scene.tokens[who])[1]
        assert {tool["name"] for tool in json.loads(listed)} == allowed
        assert {tool["name"] for tool in mcp(who, "tools/list")["tools"]} == allowed
        for name in everything - allowed:
            assert knock(http, "POST", f"/api/v1{scene.session}/tools/{name}", scene.tokens[who])[0] == 403, name
    assert "to view only" in mcp("viewer", "tools/call", name="stop_process")["content"][0]["text"]
    assert "app.py" in mcp("viewer", "tools/call", name="list_directory")["content"][0]["text"]


def test_a_preview_opens_by_its_link_alone_which_a_viewer_cannot_find(http, scene):
    assert http.get("/", headers={"Host": scene.preview}).text == "hello\n"
    port, _, secret = scene.preview.partition(".")[0].split("-")
    for token in scene.tokens.values():
        guess = {"Host": scene.preview.replace(secret, "0" * len(secret)), "Authorization": f"Bearer {token}"}
        assert http.get("/", headers=guess).status_code == 404
    eventually(lambda: f"Port {port} is open" in str(scene.olga.get(f"{scene.session}/logs")))
    paths = [f"/api/v1{path}" for path in ("/sessions", "/overview", scene.session, f"{scene.session}/logs")]
    for who, is_shown in (("viewer", False), ("controller", True)):
        texts = [knock(http, "GET", path, scene.tokens[who])[1] for path in paths]
        with http.stream(
            "GET", "/api/v1/events?after=0", headers={"Authorization": f"Bearer {scene.tokens[who]}"}
        ) as news:
            texts.append(next(line for line in news.iter_lines() if f'"port":{port}' in line))
        assert [secret in text for text in texts] == [is_shown, is_shown, is_shown, False, is_shown]


def test_no_listing_or_filter_shows_a_member_anothers_session(http, scene):
    session, token = scene.hidden["session_id"], scene.tokens["member"]
    for path in ("sessions", "overview", "reviews", f"reviews?session={session}"):
        assert session not in knock(http, "GET", f"/api/v1/{path}", token)[1]
        assert session in knock(http, "GET", f"/api/v1/{path}", scene.tokens["viewer"])[1]
    assert knock(http, "GET", f"/api/v1/events?session={session}", token)[0] == 404
    for who, reason in (("member", "There is no session"), ("controller", "Only olga")):
        url = f"ws://{http.base_url.netloc.decode()}/api/v1/attach?title=app&session={session}"
        with connect(url, additional_headers={"Authorization": f"Bearer {scene.tokens[who]}"}, proxy=None) as socket:
            assert reason in json.loads(socket.recv())["refused"]


@pytest.mark.parametrize("who", CALLERS)
def test_every_route(http, scene, who):
    faults = []
    for method, pattern, level in table():
        if (expected := EXPECTED[level][CALLERS.index(who)]) is UNTRIED:
            continue
        pattern = pattern + ENDINGS.get(pattern, "")
        status, text = knock(http, method, pattern.format(**scene.values), scene.tokens[who])
        if expected == IN:
            absent = status == 404 and not any(name in pattern for name in MADE_UP)
            fine = status not in (401, 403, 500) and not absent
        elif expected == 404:  # in the very words for something that does not exist
            nothing = scene.values | dict.fromkeys(scene.hidden, "f" * 12)
            for value in scene.hidden.values():
                text = text.replace(value, "f" * 12)
            fine = status == 404 and (status, text) == knock(http, method, pattern.format(**nothing), scene.tokens[who])
        else:
            fine = status == expected
        if not fine:
            faults.append(f"{method} {pattern} gave {status}, not {expected}: {text[:100]}")
    assert not faults, "\n".join(faults)
