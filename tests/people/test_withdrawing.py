"""What ends when a token, a user or a share does."""

import hashlib
import time
from contextlib import ExitStack, contextmanager

import pytest
from sqlalchemy import update
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.orchestrator.store.tables import TokenRow
from tests.support.machine import eventually
from tests.support.team import SERVER, events, preview_host


@contextmanager
def refused(code):
    with pytest.raises(Problem) as caught:
        yield
    assert caught.value.code == code, caught.value


def socket_of(user, path):
    headers = {"Authorization": f"Bearer {user.token}"}
    return connect(f"ws{user.url.removeprefix('http')}/api/v1{path}", additional_headers=headers, proxy=None)


@contextmanager
def ending(user, session, *streams):
    """The user's WebSocket and streams are open at the start of the block, and ended by the server after it."""
    with ExitStack() as stack:
        socket = stack.enter_context(socket_of(user, f"{session}/channels"))
        opened = [stack.enter_context(user.open("GET", path, params=query, timeout=20)) for path, query in streams]
        yield
        for stream in opened:
            stream.read()
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(20)
        assert closed.value.rcvd.code == 1008


@pytest.fixture(scope="module")
def ann(team):
    return team.add("ann")


@pytest.fixture(scope="module")
def served(team, ann):
    return team.session(ann, app=SERVER)


def test_a_token_is_stored_as_a_hash_and_revoking_it_ends_only_its_own_streams(team, ann, served):
    made = ann.post("/tokens", {"name": "CI"})
    second = Client(team.url, made["token"])
    assert second.get("/me")["token"]["name"] == "CI"
    stored = b"".join(path.read_bytes() for path in team.machine.data.glob("reflexbox.db*"))
    assert hashlib.sha256(second.token.encode()).hexdigest().encode() in stored
    assert second.token.encode() not in stored

    with refused(Code.NOT_FOUND):
        team.add("bystander").request("DELETE", f"/tokens/{made['id']}")
    with socket_of(ann, f"{served}/channels") as kept:
        with ending(second, served, ("/events", {}), ("/samples", {}), (f"{served}/logs/stream", {})):
            ann.request("DELETE", f"/tokens/{made['id']}")
        assert kept.ping().wait(20)
    with refused(Code.UNAUTHORIZED):
        second.get("/me")


def test_a_change_that_another_server_made_in_sql_ends_streams_too(team, ann, served):
    made = ann.post("/tokens", {"name": "soon over"})
    with (
        ending(Client(team.url, made["token"]), served, ("/events", {})),
        Database(sqlite_url(team.machine.data)).transaction() as sql,
    ):
        sql.execute(update(TokenRow).filter_by(id=made["id"]).values(expires_at=time.time()))


def test_no_token_outlasts_its_maker_and_only_an_administrator_makes_anothers(team, ann):
    first = ann.post("/tokens", {"name": "a day", "days": 1})
    brief = Client(team.url, first["token"])
    assert brief.post("/tokens", {"name": "for ever"})["expires_at"] == first["expires_at"]
    browser = brief.post("/sign-in/redeem", brief.post("/tickets"))
    assert browser["expires_at"] == first["expires_at"]
    for method in ("GET", "POST"):
        with refused(Code.DENIED):
            ann.request(method, "/tokens", params={"user": "owner"}, json={"name": "mine now"})
    made = team.admin.request("POST", "/tokens", params={"user": "ANN"}, json={"name": "given"})
    assert Client(team.url, made["token"]).get("/me")["name"] == "ann"


@pytest.mark.parametrize("how", ["unshared", "made a viewer", "disabled"])
def test_losing_control_ends_streams_runs_watches_and_preview_links(team, http, ann, served, how):
    guest, session_id = team.add(how.replace(" ", "-")), served.rpartition("/")[2]
    share = f"{served}/shares/{guest.name}"
    ann.request("PUT", share, json={"access": "control"})
    known = {"Host": preview_host(guest, served)}
    guest.call(session_id, "add_watch", pattern="never", prompt="Why?")
    run = guest.post(f"{served}/runs", {"message": "Why?"})
    streams = [] if how == "made a viewer" else [(f"{served}/logs/stream", {}), ("/events", {"session": session_id})]

    with http.stream("GET", "/endless", headers=known) as preview:
        lines = preview.iter_lines()
        assert [next(lines), next(lines)] == ["hello", "more"]
        with ending(guest, served, *streams):
            if how == "disabled":
                team.admin.request("PATCH", f"/users/{guest.name}", json={"disabled": True})
            else:
                ann.request("DELETE" if how == "unshared" else "PUT", share, json={"access": "view"})
        deadline = time.monotonic() + 20
        assert all(time.monotonic() < deadline for _ in lines)

    assert http.get("/", headers=known).status_code == 404
    assert http.get("/", headers={"Host": preview_host(ann, served)}).text == "hello\n"
    assert ann.get(f"/runs/{run['id']}")["state"] in ("cancelling", "cancelled")
    assert ann.call(session_id, "list_watches").data["watches"] == []
    with refused({"unshared": Code.NOT_FOUND, "made a viewer": Code.DENIED, "disabled": Code.UNAUTHORIZED}[how]):
        guest.call(session_id, "stop_process")


def test_only_those_who_saw_a_session_hear_that_it_is_gone(team, ann):
    viewer, former, outsider = map(team.add, ("still", "former", "outsider"))
    start = ann.get("/overview")["event"]
    session = team.session(ann, view=viewer, control=former)
    ann.request("DELETE", f"{session}/shares/former")
    with former.open("GET", "/events", params={"after": start}, timeout=20) as stream:
        assert next(events(stream))["kind"] == "unshared"
    ann.request("DELETE", session)

    for user, heard in ((ann, 1), (viewer, 1), (team.admin, 1), (former, 0), (outsider, 0)):
        last = team.session(user)
        with user.open("GET", "/events", params={"after": start}, timeout=20) as stream:
            news = events(stream)
            before = list(iter(lambda: (event := next(news))["session_id"] not in last and event, False))  # noqa: B023
        about = [(event["kind"], event["data"]) for event in before if event["session_id"] in session]
        assert about == [("removed", {})] * heard


def test_a_controller_gains_no_grant_by_a_review_and_a_viewer_no_say_through_their_own_session(team, ann):
    controller, viewer = team.add("reviewer"), team.add("onlooker")
    session = team.session(ann, app=b"print(1 / 0)\n", view=viewer, control=controller)
    with refused(Code.DENIED):
        controller.post(f"{session}/reviews", {"agent": "client", "shell": True})
    review = controller.post(f"{session}/reviews", {"agent": "client", "shell": False})["id"]
    with refused(Code.DENIED):
        controller.post(f"/reviews/{review}/fixes", {})

    own = team.session(viewer, grants=["write", "shell"]).rpartition("/")[2]
    (task,) = viewer.call(own, "get_review", review=review).data["tasks"]
    for tool, arguments in (
        ("fix_findings", {"review": review}),
        ("replay_finding", {"review": review, "finding": "1"}),
        ("submit_questions", {"task": task["id"], "questions": []}),
    ):
        with refused(Code.DENIED):
            viewer.call(own, tool, **arguments)

    owners = ann.post(f"{session}/reviews", {"agent": "client", "shell": True})["id"]
    session_id = session.rpartition("/")[2]
    (task,) = controller.call(session_id, "get_review", review=owners).data["tasks"]
    with refused(Code.DENIED):
        controller.call(session_id, "submit_questions", task=task["id"], questions=[])
    ann.request("DELETE", f"{session}/shares/reviewer")
    eventually(lambda: ann.get(f"/reviews/{review}/progress")["state"] != "running")
    assert ann.get(f"/reviews/{owners}/progress")["state"] == "running"


def test_a_role_counts_at_once_and_the_owner_keeps_theirs(team, served):
    deputy = team.add("deputy", role="admin")
    assert deputy.get(served)["access"] == "manage"
    with ending(deputy, served, (f"{served}/logs/stream", {})):
        team.admin.request("PATCH", "/users/deputy", json={"role": "member"})
    with refused(Code.NOT_FOUND):
        deputy.get(served)
    with refused(Code.INVALID):
        team.admin.request("PATCH", "/users/owner", json={"disabled": True})
    trail = team.admin.get("/admin/audit", subject="deputy")["entries"]
    assert [entry["action"] for entry in trail] == ["user.change", "token.create", "user.add"]


@pytest.mark.parametrize(("name", "said"), [("Ann Lee", "has no space"), ("a/b", "has no space"), (" ANN ", "already")])
def test_a_name_that_is_unusable_or_taken_is_refused(team, ann, name, said):
    with pytest.raises(Problem, match=said):
        team.add(name)
