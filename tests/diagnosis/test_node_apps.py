"""A Node server that answers badly, with no error thrown."""

import re

import pytest

from reflexbox.errors import Problem
from tests.support.diagnoses import places

APP = """
    function handle(request, response) {
      const quota = 0;
      if (request.url === "/hang") return;
      if (request.url === "/short") return response.setHeader("content-length", 99).end("hi");
      response.statusCode = quota ? 200 : 503;
      response.end();
    }
    require("node:http").createServer(handle.bind(null)).listen(8000);
    async function load(name) {
      const path = `/absent/${name}`;
      return JSON.parse(await require("node:fs/promises").readFile(path));
    }
    async function ask(port) {
      return (await fetch(`http://127.0.0.1:${port}`)).status;
    }
    async function caught(port, response) {
      try { await fetch(`http://127.0.0.1:${port}`); } catch { response.writeHead(500).end(); }
    }
    async function tidied(port) {
      try { await fetch(`http://127.0.0.1:${port}`); }
      finally { await require("node:fs/promises").unlink("/absent").catch(() => {}); }
    }
    const WAYS = { "/load": () => load("rates"), "/ask": () => ask(8002), "/tidied": () => tidied(8004) };
    require("node:http").createServer(({ url }, response) => {
      if (url === "/spare") require("node:fs/promises").readFile("/absent").catch(() => response.writeHead(503).end());
      else if (url === "/caught") caught(8003, response);
      else WAYS[url]().catch(() => response.writeHead(500).end());
    }).listen(8001);
"""
TEST = """
    require("node:test")("reads", async () => {
      const file = "/absent";
      await require("node:fs/promises").readFile(file);
    });
"""


@pytest.fixture(scope="module", params=[[], ["--debug"]], ids=["plain", "debugged"])
def app(start_shared, request):
    session = start_shared({"app.js": APP, "a.test.js": TEST}, "--shell", *request.param, "app.js")
    session.call("wait_for", port=8001)
    return session


def test_a_5xx_of_its_own_accord_is_placed_with_its_values(app):
    reply = app.call("diagnose", symptom="fails", command="curl -s localhost:8000")
    assert reply.data["finding"].startswith("It fails with status: 503 at app.js:6.") and "quota = 0" in reply.text
    assert "swallowed" not in reply.text and "503" not in app.text("get_crashes")


@pytest.mark.parametrize(
    ("url", "words", "value"),
    [
        ("load", "ENOENT.* at app.js:11", 'path = "/absent/rates"'),
        ("ask", "fetch failed at app.js:14", "port = 8002"),
        ("caught", "fetch failed at app.js:17", "port = 8003"),
        ("tidied", "fetch failed at app.js:19", "port = 8004"),
    ],
)
def test_a_5xx_has_the_librarys_error_that_was_awaited(app, url, words, value):
    reply = app.text("http_request", url=f"http://localhost:8001/{url}")
    assert re.search(f"It fails with .*{words}", reply) and value in reply


def test_an_async_arrow_has_no_this_of_its_own(app):
    code = "new (require('events'))().on('go', async (n) => { throw Error(n) }).emit('go', 7)"
    reply = app.text("exec_shell", command=f'echo "{code}" > arrow.js; node arrow.js')
    assert "n = 7" in reply and "this = " not in reply


def test_a_librarys_error_that_nothing_awaited_is_no_crash(app):
    assert "No crash was captured" in app.text("http_request", url="http://localhost:8001/spare")


def test_a_test_that_awaits_a_librarys_error_has_its_line_and_locals_through_a_pipe(app):
    reply = app.text("exec_shell", command="node --test --test-reporter=spec | tail -15")
    assert "a.test.js:3" in reply.partition("It fails")[2] and 'file = "/absent"' in reply


def test_a_request_that_a_bound_listener_drops_is_traced(app):
    reply = app.call("diagnose", symptom="stuck", command="curl -s localhost:8000/hang", seconds=2)
    assert "app.js:3" in places(reply.data)[:3]


def test_a_body_that_is_cut_short_is_shown_with_its_headers(app):
    with pytest.raises(Problem, match=r"(?s)closed after 2 bytes.*200 OK\ncontent-length: 99.*\nhi$"):
        app.call("http_request", url="/short", port=8000)


def test_a_request_that_times_out_is_told_where_the_app_has_it(app):
    reply = app.call("http_request", url="/hang", port=8000, timeout=500)
    assert reply.text.startswith("No answer in 0.5 s") and "app.js:3" in places(reply.data["evidence"])[:3]


TYPED = {
    "tsconfig.json": "{}",
    "app.ts": """
        import http from "node:http";
        interface Order {
          id: number;
        }
        const LIMITS = { most: 3 }, shutdown = new AbortController();
        function check(order: Order) {
          if (order.id > LIMITS.most) throw new Error(`over ${LIMITS.most}`);
        }
        export function wait(signal: AbortSignal, handler: () => void) {
          signal.addEventListener("abort", handler);
        }
        function follow(outer?: AbortSignal) {
          const rows = new Array(1000).fill(1);
          outer?.addEventListener("abort", () => rows.length);
        }
        function ask() {
          const options = { method: "POST", body: ReadableStream.from([new Uint8Array(3)]), duplex: "half" };
          return fetch(new Request("invalid:", options).clone()).catch(() => {});
        }
        const server = http.createServer(async (request, response) => {
          try {
            if (request.url === "/order") check({ id: 7 });
            if (request.url === "/later") await new Promise((done, fail) => later(done, fail));
            if (request.url === "/ask") await ask();
            else for (let turn = 0; turn < 500; turn++) follow(shutdown.signal);
          } catch {
            response.statusCode = 500;
          }
          response.end();
        });
        function later(done: (value?: unknown) => void, fail: (error: unknown) => void) {
          const { port1, port2 } = new MessageChannel();
          port1.once("message", (id) => { try { done(check({ id })); } catch (error) { fail(error); } });
          port2.postMessage(8);
        }
        setTimeout(() => server.listen(8000), 2000);
    """,
}


@pytest.fixture(scope="module")
def typed(start_shared):
    return start_shared(TYPED, "--shell", "--debug", "app.ts")


def test_a_diagnosis_waits_for_the_port_and_blames_no_function_that_never_ran(typed):
    found = typed.call("diagnose", symptom="growing", command="curl -s localhost:8000").data
    assert places(found)[0] == "app.ts:14" and "app.ts:10" not in places(found)


@pytest.mark.parametrize("url", ["/later", "/order"])
def test_an_error_that_is_caught_under_the_debugger_has_its_sources_line_and_what_that_names(typed, url):
    [first, *_] = typed.call("http_request", url=url).data["evidence"]["suspects"]
    assert first["line"] == 7 and {"name": "LIMITS.most", "value": "3", "children": []} in first["locals"]


def test_a_diagnosis_leaves_the_lines_of_later_crashes_as_they_were(typed):
    for _ in range(2):
        assert (
            places(typed.call("diagnose", symptom="fails", command="curl -s localhost:8000/order").data)[0]
            == "app.ts:7"
        )


def test_a_request_that_was_answered_is_not_said_to_wait(typed):
    found = typed.call("diagnose", symptom="stuck", command="curl -s localhost:8000/ask").data
    assert found["finding"].startswith("The command did not hang. Nothing")
