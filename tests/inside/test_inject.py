"""--inject and --eval, on one app written in both languages."""

import sys
from pathlib import Path

import pytest

from reflexbox.errors import Problem
from tests.support.machine import eventually
from tests.support.needs import need

APPS = Path(__file__).with_name("apps")
ENTRIES = {
    "modern.mjs": "import os from 'os'; let count = 1; const count2 = 2; for (;;) await new Promise((go) => "
    "setTimeout(go, 50)); // no newline",
    "guessed.js": "import os from 'os'; let count = 1; const count2 = 2; setInterval(() => {}, 1000);",
    "typed.ts": "enum Size { One = 1 }\nlet count: number = Size.One; const count2 = 2; setInterval(() => {}, 1000);",
    "typed.mts": "let count: number = 1; const count2 = 2; setInterval(() => {}, 1000); export {};",
}


@pytest.fixture(scope="module", params=["server.js", "server.py"])
def app(request, machine):
    need("docker")
    session = machine.start({request.param: (APPS / request.param).read_text()}, "--eval", request.param)
    session.printed("ready", "stdout")
    session.pick = lambda javascript, python: javascript if request.param.endswith("js") else python
    yield session
    session.remove()


def records(session, category):
    return session.call("get_injection_logs", category=category, count=1000).data["records"]


def value(session, code, **more):
    return session.call("evaluate_in_app", code=code, **more).data["value"]


def test_logging_calls_have_levels_and_are_in_the_log_once(app):
    said = [(record["level"], record["message"]) for record in records(app, "console")]
    assert said[:2] == [("info", "plain words"), ("error", "bad news")]
    assert [app.lines("all").count(line) for line in ("plain words", "bad news", "[warn] careful")] == [1, 1, 1]


def test_requests_in_and_out_have_status_and_duration(app):
    requests = {(each["direction"], each["url"].rpartition("/")[2]): each for each in data_of(records(app, "http"))}
    assert {key: request.get("status") for key, request in requests.items()} == {
        ("in", "slow"): 200,
        ("out", "slow"): 200,
        ("in", "broken?token=<masked>"): 500,
        ("out", "broken?token=<masked>"): 500,
        ("out", "nobody"): None,
    }
    assert min(requests["in", "slow"]["ms"], requests["out", "slow"]["ms"]) >= 55
    assert "REFUSED" in requests["out", "nobody"]["error"].upper()
    reply = app.call("get_injection_logs")
    assert "HTTP in: 2, 1 failed" in reply.text
    assert "hunter22" not in f"{reply.text}{reply.data}"


def data_of(found):
    return [record["data"] for record in found]


def test_pauses_delays_and_uncaught_errors_are_recorded(app):
    assert eventually(lambda: records(app, "gc"))[0]["data"]["ms"] > 0
    assert ["nobody catches this" in record["message"] for record in records(app, "error")] == [True]
    stall = app.pick("for (const end = Date.now() + 300; Date.now() < end; );", "running.call_soon(time.sleep, 0.3)")
    value(app, stall)
    worst = eventually(lambda: [each for each in data_of(records(app, "eventLoop")) if each["max_ms"] > 250])[0]
    assert worst["p50_ms"] <= worst["p99_ms"] <= worst["max_ms"]


def test_state_spans_and_events_arrive_masked(app):
    assert app.call("get_injected_state").data["state"] == {
        "settings": {"name": "shop", "apiKey": "<masked>"},
        "loop": {"big": "1", "self": "[circular]"},
        "echo": "shop",
    }
    assert data_of(records(app, "event")) == [{"cents": 5}]
    spans = [(record["message"], record["level"]) for record in records(app, "span")]
    assert spans == [("work", "info"), ("doomed", "error")]
    told = next(event for event in app.api.stream("/events", session=app.id, after=0) if event["kind"] == "state")
    assert set(told["data"]["keys"]) <= {"settings", "loop", "echo"}


def test_code_sees_and_changes_the_top_level_and_is_awaited(app):
    assert value(app, "visits += 40; visits") == value(app, "visits") == 42
    assert value(app, "double(4)") == 8
    assert value(app, "'while (x) for (;;)'") == "while (x) for (;;)"
    assert value(app, app.pick("const n = await double(2); n + 1", "n = await double(2); n + 1")) == 5
    assert "sk-abcdef123" not in str(app.call("evaluate_in_app", code="settings"))
    found = {each["name"]: each["value"] for each in app.call("list_app_globals").data["globals"]}
    assert found["visits"] == "42"
    assert "<masked>" in found["settings"]
    with pytest.raises(Problem, match=r"(Reference|Name)Error: .*absent"):
        value(app, "absent")


def test_endless_code_is_ended_and_the_app_lives_on(app):
    endless = app.pick(
        ["while (true);", "await double(1); while (true);", "await 1; for (;;) {}", "new Promise(() => {})"],
        ["while True: pass", "await double(1)\nwhile True: pass", "asyncio.Event().wait()"],
    )
    for code in endless:
        with pytest.raises(Problem, match=r"did not finish in 0\.3 s"):
            value(app, code, timeout=300)
        assert value(app, "await double(3)") == 6
    assert app.call("get_process_state").data["starts"] == 1


def test_a_flood_is_bounded_and_keeps_its_errors(app):
    flood = app.pick(
        "for (let n = 0; n < 20000; n++) process.reflexive.span('flood', () => n)",
        "for n in range(20000):\n  with reflexive.span('flood'): pass",
    )
    value(app, flood, timeout=60_000)
    reply = app.call("get_injection_logs", category="span", count=1000)
    assert len(reply.data["records"]) <= 501
    assert reply.data["totals"]["skipped"]["count"] > 10_000
    assert "doomed" in [record["message"] for record in reply.data["records"]]


def test_every_kind_of_node_entry_is_open_to_eval(start):
    session = start(ENTRIES, "--eval", "modern.mjs")
    for entry in ENTRIES:
        session.call("run_app", path=entry, wait=0)
        names = eventually(lambda: [each["name"] for each in session.call("list_app_globals").data["globals"]])
        assert {"count", "count2"} <= set(names), entry
        assert value(session, "++count + count2") == 4, entry


def test_python_frameworks_are_seen_and_a_served_module_is_the_entry(machine):
    source = """
        import asyncio, inspect, threading, urllib.request, wsgiref.simple_server, httpx2

        def older(environ, start_response):
            start_response("418 Teapot", [])
            return []

        inner = wsgiref.simple_server.make_server("127.0.0.1", 0, older)
        threading.Thread(target=inner.serve_forever, daemon=True).start()

        async def app(scope, receive, send):
            assert inspect.iscoroutinefunction(send) and send.__self__.scope is scope
            async with httpx2.AsyncClient() as client:
                await client.get(f"http://127.0.0.1:{inner.server_port}/tea")
            await send({"type": "http.response.start", "status": 201})
            await send({"type": "http.response.body"})
    """
    command = f"'{sys.executable}' -m uvicorn shop:app --port 0 --lifespan off"
    session = machine.start({"shop.py": source}, "--eval", "--runtime", "local", "--command", command)
    try:
        address = session.printed("Uvicorn running on").partition(" on ")[2].split()[0]
        assert value(session, f"urllib.request.urlopen('{address}/order?n=1').status", timeout=60_000) == 201
        seen = eventually(lambda: len(found := data_of(records(session, "http"))) == 4 and found)
        assert {(each["direction"], each["url"].rpartition("/")[2], each["status"]) for each in seen} == {
            (direction, *request) for direction in ("in", "out") for request in (("tea", 418), ("order?n=1", 201))
        }
        assert eventually(lambda: records(session, "eventLoop"))
    finally:
        session.remove()


def injected(machine, files):
    """What a Python app printed, and its requests."""
    session = machine.start(files, "--inject", "--runtime", "local", "--command", f"'{sys.executable}' app.py")
    try:
        assert session.exited()["exit_code"] == 0, session.lines()
        seen = data_of(records(session, "http"))
        return session.lines(), {(each["direction"], each["url"].rpartition("/")[2], each["status"]) for each in seen}
    finally:
        session.remove()


def test_a_signal_during_a_collection_is_not_lost_and_a_subinterpreter_can_end(machine):
    app = """
        import _thread, gc, sys

        class Cycle:
            __del__ = staticmethod(_thread.interrupt_main)

        try:
            gc.disable()
            cycle = Cycle()
            cycle.itself = cycle
            del cycle
            gc.collect()
            (lambda: None)()
        except KeyboardInterrupt:
            print("interrupted")
        interpreters = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
        interpreters.destroy(interpreters.create())
    """
    assert injected(machine, {"app.py": app}) == (["interrupted"], set())


def test_an_app_that_mocks_the_clock_sees_no_call_of_ours(machine):
    app = """
        import sys, threading
        from unittest import mock

        with mock.patch("time.sleep") as sleep, mock.patch("time.time", return_value=1.0) as now:
            sys.reflexive.emit("paid")
            threading.Event().wait(1)
        print(sleep.call_count, now.call_count)
    """
    assert injected(machine, {"app.py": app})[0] == ["0 0"]


def test_requests_are_seen_as_old_urllib3_makes_them_and_old_werkzeug_serves_them(machine):
    serving = """
        import http.server

        class WSGIRequestHandler(http.server.BaseHTTPRequestHandler):
            def handle_one_request(self):
                self.raw_requestline = self.rfile.readline()
                self.parse_request()
                self.send_response(201)

            def send_response(self, code, message=None):
                self.wfile.write(b"HTTP/1.0 %d Made\\r\\n\\r\\n" % code)
    """
    app = """
        import http.client, socketserver, werkzeug.serving

        server = socketserver.TCPServer(("127.0.0.1", 0), werkzeug.serving.WSGIRequestHandler)
        connection = http.client.HTTPConnection(*server.server_address)
        connection.request("GET", "/old")
        server.handle_request()
        try:
            connection.getresponse(buffering=True)
        except TypeError:
            print(connection.getresponse().status)
    """
    files = {"app.py": app, "werkzeug/__init__.py": "", "werkzeug/serving.py": serving}
    assert injected(machine, files) == (["201"], {("in", "old", 201), ("out", "old", 201)})
