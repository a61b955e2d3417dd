"""What is particular to Node: servers behind npm and cluster, compiled output, and errors that V8 misjudges."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from reflexbox.errors import Problem
from tests.support.debugging import PATIENT, Debugged

BUILD = "esbuild src/server.ts --bundle --platform=node --sourcemap --outdir=dist --log-level=error"
FILES = {
    "package.json": json.dumps({"scripts": {"start": f"{BUILD} && node dist/server.js"}}),
    "src/server.ts": """
        import cluster from "node:cluster";
        import { createServer } from "node:http";

        class Basket {
          #owner = "Ada";
          lines = new Map([["tea", { count: 2 }]]);
          get total(): number { console.log("a getter ran"); return 0; }
        }

        async function refuse(): Promise<never> {
          throw new Error("handled a moment later");
        }

        async function price(url: string): Promise<number> {
          await null;
          const basket = new Basket();
          const rest = [1, 2, 3].values();
          const trap = new Proxy({}, { ownKeys() { console.log("a trap ran"); return []; } });
          refuse().catch(() => {}); // @price
          return url.length + [...rest].length; // @sum
        }

        function check(url: string): void {
          if (url === "/bad") throw new RangeError(`no ${url}`);
        }

        if (cluster.isPrimary) {
          cluster.fork(); // @fork
        } else {
          createServer(async function handle(request, response) {
            try {
              check(request.url);
              response.end(String(await price(request.url)));
            } catch {
              response.end("refused");
            }
          }).listen(8000, () => console.log("listening"));
        }
        """,
    "top.mjs": """
        function parse(text) {
          const trimmed = text.trim();
          return JSON.parse(trimmed); // @parse
        }
        parse(" nonsense ");
        """,
    "signal.js": "process.kill(process.pid, 'SIGTERM'); setTimeout(() => {}, 60_000);",
}


@pytest.fixture(scope="module")
def session(start_shared):
    return start_shared(FILES, "--debug", "signal.js")


def test_a_request_stops_in_a_cluster_worker_of_compiled_typescript_behind_npm(session):
    app = Debugged(session, "src/server.ts")
    first = app.stop("run_app", path=".", breakpoints=[{"file": app.source, "line": app.line("fork")}])
    assert first["line"] == app.line("fork"), "it binds before the compiled code runs"
    app.finish(None, "listening")
    assert app.stop("debug_pause")["reason"] == "pause", "an idle server can be paused"
    app.run_on()

    def get(path):
        return app.text("http_request", url=path, port=8000)

    app.set("price")
    with ThreadPoolExecutor() as pool:
        pool.submit(get, "/tea")
        stop = app.stop()
        assert stop["values"]["url"] == '"/tea"'
        assert all(word in stop["values"]["basket"] for word in ("Ada", "tea"))
        assert "async handle" in [frame["name"] for frame in stop["frames"]]
        with pytest.raises(Problem, match="ended after 3 s"):
            app.call("debug_evaluate", expression="while (true);")
        assert app.stop("debug_step_over")["line"] == app.line("sum"), "a handled rejection is no stop"
        app.clear()
        app.run_on()
    assert get("/tea").endswith("7")

    def outcome(function, path):
        replies = []
        (call,) = app.trace(function, lambda: replies.extend([get(path), get(path)]), calls=1).data["trace"]["calls"]
        assert "\n".join(replies).count(f"Call 1: {function}(") == 1
        return call["outcome"], call["value"]

    assert outcome("price", "/tea") == ("returned", 'Promise{state: "fulfilled", result: 7}')
    assert outcome("check", "/bad") == ("raised", "RangeError: no /bad")
    assert set(session.lines("stdout") + session.lines("stderr")) == {"listening"}


def test_an_error_at_the_top_of_a_module_stops_with_its_locals_and_then_ends_the_app(session):
    app = Debugged(session, "top.mjs")
    app.call("run_app", path="top.mjs")
    stop = app.stop()
    assert (stop["reason"], stop["line"]) == ("exception", app.line("parse"))
    assert app.text("debug_evaluate", expression="trimmed.length") == "8"
    app.call("debug_resume", wait=PATIENT)
    assert session.exited()["exit_code"] == 1
    crash = app.text("get_crashes")
    assert 'trimmed = "nonsense"' in crash

    app.call("run_app", path="signal.js")
    assert session.exited()["exit_code"] == 143
    assert not [line for line in session.lines("stderr") if "debugger" in line.lower()]


SERVER = """
    const total = (order) => order.items.length;
    require("node:http").createServer((request, response) => {
      let turns = 0;
      const again = () => {
        turns += 1;
        setImmediate(again);
      };
      try {
        request.url === "/spin" ? again() : total({ id: 7 });
      } catch {
        response.writeHead(500).end();
      }
    }).listen(8000);
"""


def test_an_error_that_a_server_catches_is_captured_under_the_debugger_too(start):
    session = start({"app.js": SERVER, "broken.js": "null.port"}, "--debug", "app.js")
    reply = session.text("http_request")
    assert "It fails with TypeError" in reply and "order = {id: 7}" in reply
    session.call("run_app", path="broken.js", wait=PATIENT)
    with pytest.raises(Problem, match=r"no port open. Paused \(exception\)"):
        session.call("http_request")


def test_a_callback_that_schedules_itself_is_named_and_stopped_in_with_its_closure(start):
    session = start({"app.js": SERVER}, "--debug", "app.js")
    session.call("wait_for", port=8000)
    session.call("http_request", url="/spin", timeout=500)
    finding = session.call("diagnose", symptom="stuck", seconds=2).data["finding"]
    assert finding.startswith("Busy: a callback") and finding.endswith("at app.js:6.")
    assert "→ turns=" in session.text("debug_trace", file="app.js", function="again", calls=1, wait=PATIENT)
    for _ in range(10):
        logged = session.call("debug_set_breakpoint", file="app.js", line=5, log_message="{turns}").data
        session.call("debug_remove_breakpoint", breakpointId=logged["id"])
    assert not session.call("debug_get_state", wait=300).data["stop"], "a hit of a removed breakpoint is no stop"
    session.call("debug_set_breakpoint", file="app.js", line=5)
    assert "turns = " in session.text("debug_get_state", wait=PATIENT)


KEYED = """
    process.on("SIGTERM", () => {});
    setInterval(function sign() {
      const cart: object = { total: 7, held: process.env.API_TOKEN };
      return cart; // @sign
    }, 50);
"""


def test_types_in_an_expression_a_secret_under_a_plain_name_and_an_app_that_must_be_killed(start):
    app = Debugged(start({"app.ts": KEYED}, "--debug", "--env", "API_TOKEN=opensesame", "app.ts"), "app.ts")
    app.set("sign")
    assert app.stop()["values"]["cart"] == '{total: 7, held: "<masked>"}'
    assert app.text("debug_evaluate", expression="(cart as any).total! + 1") == "8"
    app.clear()
    app.run_on()
    app.call("stop_process")
    assert "The app had not ended 3 s after SIGTERM, and was killed" in app.session.lines("all")
