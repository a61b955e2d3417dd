"""What members may ask for, and how much of it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address

import pytest
from websockets.sync.client import connect

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.policy.hosts import AllowList, includes
from reflexbox.wire.addresses import Address
from tests.support.agent import Chat
from tests.support.machine import eventually
from tests.support.model import call, say


def refusal(action, *args, **options):
    with pytest.raises(Problem) as raised:
        action(*args, **options)
    return raised.value


@pytest.mark.parametrize(
    ("allowed", "asked", "fits"),
    [
        ("*", "*.example.com:80", True),
        ("*.example.com", "A.Example.com.", True),
        ("*.example.com", "*.a.example.com", True),
        ("*.example.com", "*.com", False),
        ("*.example.com", "*", False),
        ("*.example.com", "badexample.com", False),
        ("example.com", "*.example.com", False),
        ("example.com:443", "example.com", False),
        ("example.com:443", "example.com:443", True),
    ],
)
def test_a_members_host_must_lie_within_the_operators(allowed, asked, fits):
    assert includes(allowed, asked) == fits


def test_a_member_reaches_only_the_internal_hosts_that_the_operator_names():
    policy = AllowList(["db.corp", "wiki.corp"], may_name_internal=False, vouched=["*", "db.corp:5432"])
    inside = [ip_address("10.0.0.5")]
    assert policy.choose(Address("db.corp", 5432), inside) == inside
    for target in (Address("db.corp", 22), Address("wiki.corp", 5432)):
        assert "private address" in refusal(policy.choose, target, inside).message


def test_the_policy_holds_on_every_way_to_a_session(admin, member):
    for wanted, words in [
        ({"grants": ["write", "debug"]}, "may not use --debug. They may use: --shell, --write."),
        ({"launch": {"image": "other/app"}}, "--image other/app"),
        ({"allow_hosts": ["a.example.com", "api.example.org"]}, "--allow-host api.example.org"),
        ({"reach": ["localhost:5432"]}, "--reach"),
    ]:
        assert words in refusal(member.post, "/sessions", wanted).message
    allowed = {"grants": ["shell"], "allow_hosts": ["a.example.com"], "launch": {"image": "acme/app:1"}}
    path = f"/sessions/{member.post('/sessions', allowed)['id']}"
    member.request("PATCH", path, json={"launch": {}})
    for client in (member, admin):  # the owner's role decides
        assert "--eval" in refusal(client.request, "PATCH", path, json={"grants": ["eval"]}).message
    assert "--debug" in refusal(member.post, f"{path}/fork", {"grants": ["debug"]}).message
    assert "--debug" in refusal(member.post, f"{path}/reviews", {"shell": True}).message
    assert "--image" in refusal(member.post, f"{path}/reviews", {"launch": {"image": "other/app"}}).message
    assert [each["grants"] for each in member.get("/sessions")] == [["shell"]]
    assert admin.post("/sessions", {"grants": ["debug"], "allow_hosts": ["*"]})["grants"] == ["debug"]
    assert member.get("/uploads/choices")["grants"] == ["shell", "write"]
    assert member.get("/uploads/choices")["hosts"] == ["*.example.com", "api.example.org:443"]
    assert len(admin.get("/uploads/choices")["grants"]) == 5


def test_tools_that_start_a_review_or_a_fix_are_refused_and_audited_as_their_routes_are(member, admin):
    session = member.post("/sessions", {"grants": ["shell", "write"]})["id"]
    assert "--debug" in refusal(member.call, session, "start_review").message
    assert "--debug" in refusal(member.call, session, "start_fix", report="It fails.").message
    assert member.get("/reviews") == member.get(f"/sessions/{session}/fixes") == []
    member.request("PATCH", f"/sessions/{session}", json={"grants": []})
    member.call(session, "start_review")
    assert [each["user"] for each in admin.get("/admin/audit", session=session, action="review.start")["entries"]] == [
        member.name
    ]


def test_an_app_cannot_attach_past_the_policy(member):
    url = f"{member.url.replace('http', 'ws')}/api/v1/attach?title=app"
    with connect(url, additional_headers={"Authorization": f"Bearer {member.token}"}, proxy=None) as socket:
        assert "may not use --inject" in json.loads(socket.recv())["refused"]


def test_quotas_on_sessions_and_memory_and_a_full_host(admin, member):
    first, second, third = (member.post("/sessions", {})["id"] for _ in range(3))
    assert "quota of 3 sessions" in refusal(member.post, "/sessions", {}).message
    for session in (first, second):
        member.call(session, "list_directory")
    assert "quota of 3 sessions" in refusal(member.post, f"/sessions/{first}/fork").message
    assert "200 MB of a quota of 200 MB" in refusal(member.call, third, "list_directory").message
    usage = next(each for each in admin.get("/admin/usage")["users"] if each["user"] == member.name)
    assert (usage["sessions"], usage["sandboxes"], usage["memory_mb"]) == (3, 2, 200)

    fits, waits = (admin.post("/sessions", {})["id"] for _ in range(2))
    admin.call(fits, "list_directory")
    full = refusal(admin.call, waits, "list_directory")
    assert (full.code, "The server is full" in full.message) == (Code.UNAVAILABLE, True)
    with ThreadPoolExecutor() as pool:
        events = admin.stream("/events", session=waits, after=admin.get("/overview")["event"])
        waiting = pool.submit(admin.call, waits, "list_directory")
        assert "Waiting for room" in next(event for event in events if event["kind"] == "progress")["data"]["message"]
        member.post(f"/sessions/{first}/stop")
        assert waiting.result().text == "The folder is empty."


def test_the_days_spend_stops_a_run_and_outlives_the_session(admin, member, model):
    model.play(lambda _: call("list_directory").but(output_tokens=10_000))
    with Chat(member) as chat:
        run = chat.ask("Go on for ever.")
    assert (run["state"], 0.4 < run["cost_usd"] <= 0.5) == ("failed", True)
    assert "REFLEXBOX_DAILY_USD" in run["error"]
    with Chat(member) as chat:
        rest = chat.ask("And now?")  # whose shorter request may still fit once
    spent = run["cost_usd"] + rest["cost_usd"]
    assert (rest["error"], spent <= 0.5) == (run["error"], True)
    usage = next(each for each in admin.get("/admin/usage")["users"] if each["user"] == member.name)
    assert usage["day_usd"] == usage["month_usd"] == pytest.approx(spent)
    model.play([say("Others go on.")])
    with Chat(admin) as chat:
        assert chat.ask("And you?")["state"] == "done"


def test_idle_apps_stop_and_old_sessions_expire_with_a_warning(new_machine):
    seconds = {"REFLEXBOX_EXPIRE_DAYS": str(4 / 86400), "REFLEXBOX_IDLE_APP_HOURS": str(2 / 3600)}
    machine = new_machine(REFLEXBOX_RUNTIME="local", **seconds)
    session = machine.start({"app.py": "import time; open('made', 'w'); print('up'); time.sleep(99)"}, "app.py")
    api = session.api
    warning = next(event for event in api.stream("/events", session=session.id, after=0) if event["kind"] == "expiring")
    assert warning["data"]["unapplied_files"] == 1
    assert warning["data"]["at"] > time.time()
    assert "1 changed file was never applied" in machine.run("ls").stderr
    entry = eventually(lambda: api.get("/admin/audit", action="session.expire")["entries"])[0]
    assert (entry["user"], entry["detail"], api.get("/sessions")) == (None, '{"unapplied_files": 1}', [])

    assert "local" in api.get("/uploads/choices")["runtimes"]
    earlier = api.post("/sessions", {})["id"]
    api.post("/users", {"name": "second"})
    share = f"/sessions/{earlier}/shares/second"
    assert "no isolation" in refusal(lambda: api.request("PUT", share, json={"access": "control"})).message
    assert "local" not in api.get("/uploads/choices")["runtimes"]
    assert "off on a shared server" in refusal(api.post, "/sessions", {}).message
