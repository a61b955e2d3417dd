"""On a server with other clients and jobs of its own, a reply is about the request that was sent."""

import re

import pytest

from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.routes import ANOTHERS, UNKNOWN, Routes, paths_in
from tests.support.commands import PATIENT
from tests.support.debugging import Debugged
from tests.support.diagnoses import places

PYTHON = """
    import collections, functools, queue, threading, time
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
    jobs, recent, kept = queue.Queue(), collections.deque(maxlen=20), []
    @functools.lru_cache(maxsize=20)
    def page(path):
        return path * 2000
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/poll":
                time.sleep(600)
            elif self.path.startswith("/reports/"):
                time.sleep(int(self.path[9:]))  # @report
            elif self.path.startswith("/noisy"):
                raise KeyError("of another client")
            elif self.path.startswith("/leak"):
                kept.append(bytearray(300))  # @leak
            recent.append(bytearray(20_000))
            page(self.path)
            self.send_response(503)
            self.end_headers()
    def work():
        while True:
            jobs.get()
    threading.Thread(target=work).start()
    ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
"""
NODE = """
    const { setTimeout: sleep } = require("node:timers/promises");
    const [recent, kept] = [[], []];
    async function poll() {
      await new Promise((resolve) => setTimeout(resolve, 600_000));
    }
    async function report(request) {
      await sleep(1000 * request.url.slice(9)); // @report
      return request;
    }
    function remember() {
      if (recent.push(new Array(5000).fill(0)) > 20) recent.shift();
    }
    const routes = [];
    const get = (path, handler) => routes.push([path.split(":")[0], handler]);
    get("/poll", poll);
    get("/reports/:seconds", report);
    get("/leak", function leak() {
      kept.push(new Array(100).fill(0)); // @leak
    });
    get("/noisy", function noisy() {
      try { JSON.parse("of another client"); } catch {}
    });
    require("http").createServer(async (request, response) => {
      await routes.find(([path]) => request.url.startsWith(path))?.[1](request);
      remember();
      response.writeHead(503).end();
    }).listen(8000);
"""
GO = """
    package main
    import ("net/http"; "strconv"; "time")
    func wait(w http.ResponseWriter, r *http.Request) {
        <-make(chan int)
    }
    func make_(w http.ResponseWriter, r *http.Request) {
        seconds, _ := strconv.Atoi(r.PathValue("seconds"))
        time.Sleep(time.Duration(seconds) * time.Second) // @report
        w.WriteHeader(503)
    }
    func main() {
        jobs := make(chan int)
        go func() {
            for range jobs {
            }
        }()
        http.HandleFunc("/poll", wait)
        http.HandleFunc("GET /reports/{seconds}", make_)
        http.HandleFunc("/noisy", func(http.ResponseWriter, *http.Request) { panic("of another client") })
        http.ListenAndServe(":8000", nil)
    }
"""
APPS = {"app.py": PYTHON, "app.js": NODE, "main.go": GO}
OTHERS = "for n in 1 2 3; do curl -sm 300 localhost:8000/poll & done >/dev/null; "
NOISE = "(for n in $(seq 40); do curl -s localhost:8000/noisy; sleep 0.1; done) >/dev/null &"


@pytest.fixture(scope="module", params=APPS)
def app(start_shared, request):
    files = {request.param: APPS[request.param]} | (
        {"go.mod": "module app\ngo 1.23\n"} if "go" in request.param else {}
    )
    session = start_shared(files, "--shell", request.param)
    session.call("wait_for", port=8000, timeout=PATIENT)
    session.call("exec_shell", command=f"{OTHERS} curl -s 'localhost:8000/fill?[100-130]'")
    return Debugged(session, request.param)


def at(app, mark):
    return f"{app.source}:{app.line(mark)}"


def test_slow_ranks_the_requests_own_wait_first(app):
    found = app.call("diagnose", symptom="slow", command="curl -s localhost:8000/reports/1").data
    assert places(found)[0] == at(app, "report")


def test_a_timeout_starts_with_the_requests_own_wait(app):
    found = app.call("http_request", url="/reports/9", timeout=500).data["evidence"]
    assert places(found)[0] == at(app, "report")


def test_a_5xx_is_not_given_the_crash_of_other_work(app):
    app.call("exec_shell", command=NOISE)
    found = app.call("http_request", url="/reports/1", timeout=PATIENT).data["evidence"]
    assert found["finding"].startswith("No crash of this request") and not found["suspects"]
    assert "other work" in found["notes"][0]


@pytest.mark.parametrize("entry", ["app.py", "app.js"])
def test_full_caches_do_not_hide_a_smaller_leak(start, entry):
    app = Debugged(start({entry: APPS[entry]}, "--shell", "--debug", entry), entry)
    app.call("wait_for", port=8000, timeout=PATIENT)
    app.call("exec_shell", command="curl -s 'localhost:8000/fill?[100-130]'")
    found = app.call("diagnose", symptom="growing", command="curl -s 'localhost:8000/leak?[100-400]'").data
    assert found["finding"].endswith("kept`.")
    assert places(found)[0] == at(app, "leak")
    assert any(note.startswith("No growth") for note in found["notes"])


ROUTED = """\
@shop.get(
    "/orders/{id}/items",
)
def items(id):
    return fetch("/stock")
@shop.route("/orders/<int:id>")
def order(id):
    return 1
def detail(request):
    return 1
urls = [path("people/<slug:name>/", views.detail)]
def helper():
    return open("/etc/orders")
@shop.get("/")
def index():
    return 1
"""


@pytest.mark.parametrize(
    ("command", "sides"),
    [
        ("curl localhost:8000/api/orders/7/items?page=2", [1, UNKNOWN, ANOTHERS, UNKNOWN, UNKNOWN]),
        ("curl 'http://127.0.0.1:$PORT/orders/7'", [ANOTHERS, 1, ANOTHERS, UNKNOWN, UNKNOWN]),
        ("curl localhost:80/people/ada/; curl localhost:80/orders/7", [ANOTHERS, 1, 1, UNKNOWN, UNKNOWN]),
        ("python client.py", [UNKNOWN] * 5),
    ],
)
def test_routes_as_frameworks_write_them(tmp_path, command, sides):
    (tmp_path / "views.py").write_text(ROUTED)
    stacks = [[{"file": "views.py", "line": line}] for line in (5, 8, 10, 13, 16)]
    assert Routes(paths_in(command), Project(tmp_path, tmp_path, {})).sides(stacks) == sides


def test_nodes_5xx_takes_no_error_of_an_earlier_request_or_of_an_interval(start):
    source = """
        setInterval(() => { try { JSON.parse("of the interval"); } catch {} }, 100);
        require("http").createServer((request, response) => {
          if (request.url === "/fine") try { JSON.parse("of the earlier one"); } catch {}
          const status = request.url === "/fine" ? 200 : 503;
          setTimeout(() => response.writeHead(status).end(), request.url === "/late" ? 300 : 0);
        }).listen(8000);
    """
    session = start({"app.js": source}, "--shell", "app.js")
    session.call("http_request", url="/fine")
    session.call("exec_shell", command="curl -s localhost:8000/fine localhost:8000/refused localhost:8000/late")
    assert session.call("http_request", url="/late").data["evidence"]["finding"].startswith("No crash was captured")
    assert not session.call("get_crashes").data["crashes"]


ROUTER = "module.exports = (routes) => (request, response) => routes[request.url](request, response);"
OWN_ROUTER = """
    const { setTimeout: sleep } = require("node:timers/promises");
    const routes = {};
    const get = (path, handler) => { routes[path] = handler; };
    async function refresh() {
      for (;;) {
        await sleep(100);
      }
    }
    refresh();
    get("/user", (request, response) => {
      if (!request.headers.user) return; // @silent
      response.end();
    });
    get("/report", async (request, response) => {
      for (let turn = 0; turn < 4; turn++) await sleep(500);
      response.end();
    });
    async function check(id) {
      const row = { id, text: String(id).repeat(50) };
      throw new Error(`odd ${row.id}`);
    }
    get("/checked", async (request, response) => {
      for (let id = 0; id < 5; id++) await check(id).catch(String);
      response.end();
    });
    require("http").createServer(require("./vendor/router.js")(routes)).listen(8000);
"""


@pytest.fixture(scope="module")
def routed(start_shared):
    session = start_shared({"app.js": OWN_ROUTER, "vendor/router.js": ROUTER}, "--shell", "--debug", "app.js")
    session.call("wait_for", port=8000, timeout=PATIENT)
    return Debugged(session, "app.js")


def test_an_unanswered_request_is_found_by_its_route_and_comes_before_a_periodic_job(routed):
    assert places(routed.call("http_request", url="/user", timeout=300).data["evidence"])[0] == at(routed, "silent")


def test_nodes_waits_are_counted_whole_under_the_profiler(routed):
    found = routed.call("diagnose", symptom="slow", command="curl -s localhost:8000/report").data
    assert float(re.search(r"([\d.]+) s waiting", found["suspects"][0]["note"])[1]) > 1.5


def test_what_the_probe_keeps_of_throws_is_not_named_as_a_keeper(routed):
    routed.call("exec_shell", command="curl -s localhost:8000/checked")
    found = routed.call("diagnose", symptom="growing", command="curl -s 'localhost:8000/checked{,,,,,,,,,}'")
    assert not re.search("`(thrown|last)", found.text)
