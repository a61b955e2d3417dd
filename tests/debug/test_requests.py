"""A stop in the handler of a request. Python's is FastAPI's, with uvloop installed and a real database."""

import re

import pytest

from reflexbox.errors import Problem
from tests.support.debugging import PATIENT, Debugged

APP = """
    import asyncio, os, threading, time
    import asyncpg, fastapi, uvicorn

    app = fastapi.FastAPI()
    def nap():
        time.sleep(3600)  # @nap
    for number in range(3):
        threading.Thread(target=nap, name=f"napper-{number}", daemon=True).start()

    @app.get("/")
    async def stock():
        db = await asyncpg.connect(os.environ["DATABASE_URL"])
        async with db.transaction():
            await db.execute("CREATE TEMP TABLE stock AS SELECT 7 AS tea")
            loop = asyncio.get_running_loop()
            later, due = loop.create_future(), loop.create_task(asyncio.sleep(0, "kept"))
            later.set_result(await db.fetchval("SELECT tea FROM stock"))  # @query
        print("answering", await later, await due)
        return {"tea": later.result()}

    uvicorn.run(app, port=8000)
"""


@pytest.fixture(scope="module")
def shop(start_shared):
    files = {"requirements.txt": "asyncpg\nfastapi\nuvicorn\nuvloop", "app.py": APP}
    session = start_shared(files, "--debug", "--shell", "--service", "postgres", "app.py")
    session.call("wait_for", port=8000, timeout=PATIENT)
    shop = Debugged(session, "app.py")
    shop.set("query")
    return shop


@pytest.fixture
def paused(shop):
    assert "Paused" in shop.text("http_request", timeout=PATIENT)
    yield shop
    shop.run_on()


def test_an_await_uses_the_requests_own_transaction_and_the_request_goes_on(paused):
    assert paused.text("debug_evaluate", expression="await db.fetchval('SELECT tea FROM stock')") == "7"
    with pytest.raises(Problem, match="ZeroDivisionError"):
        paused.call("debug_evaluate", expression="await db.fetchval('SELECT 1') / 0")
    paused.call("debug_evaluate", expression="count = 9\nawait db.execute('UPDATE stock SET tea = $1', count)")
    paused.finish(None, "answering 9 kept")


def test_an_await_that_cannot_finish_cancels_nothing_of_the_apps(paused):
    with pytest.raises(Problem, match="goes on when the app does"):
        paused.call("debug_evaluate", expression="await later")
    paused.finish(None, "answering 7 kept")


def test_threads_are_grouped_by_their_line(paused):
    rows = paused.text("debug_get_call_stack").splitlines()
    [row] = (row for row in rows if row.startswith(f"  app.py:{paused.line('nap')}: "))
    assert row.count("napper-") == 3


def test_a_step_out_of_the_handler_tells_what_it_returned(paused):
    while (reply := paused.call("debug_step_over", wait=PATIENT)).data["stop"]:
        assert "in stock at app.py" in reply.text
    assert "left the project's code" in reply.text and "stock = {'tea': 7}" in reply.text
    paused.set("query", log_message="asked again")
    assert paused.text("http_request", timeout=PATIENT).startswith("200"), "the step is over"
    paused.set("query")


GO = """
    package main
    import "net/http"
    type Num float64
    func pick(v any) (any, string) {
        return v, "x" // @pick
    }
    func handle(w http.ResponseWriter, r *http.Request) {
        name := r.URL.Query().Get("n")
        first := name[0] // @first
        pick(Num(1))
        w.Write([]byte{first})
    }
    func main() { http.ListenAndServe(":8080", http.HandlerFunc(handle)) }
"""


@pytest.fixture(scope="module")
def go_server(start_shared):
    session = start_shared({"go.mod": "module shop\n\ngo 1.22\n", "main.go": GO}, "--debug", "--shell", ".")
    session.call("wait_for", port=8080, timeout=10 * PATIENT)
    return Debugged(session, "main.go")


@pytest.fixture
def go(go_server):
    yield go_server
    go_server.clear()
    go_server.run_on()


def test_a_diagnosis_has_the_panic_that_its_request_set_off(go):
    assert "index out of range" in go.text("diagnose", symptom="fails", command="curl -fsS localhost:8080")


def test_a_step_into_a_recovered_panic_says_so_and_later_steps_work(go):
    go.set("first")
    go.call("http_request", timeout=PATIENT)
    assert "left the project's code in a panic" in go.text("debug_step_over", wait=PATIENT)
    go.call("http_request", url="/?n=a", timeout=PATIENT)
    assert go.stop("debug_step_over")["line"] == go.line("first") + 1


def test_a_trace_ends_at_a_panic_and_has_all_of_several_results(go):
    go.call("debug_trace", file="main.go", function="handle", calls=1, wait=0)
    with pytest.raises(Problem, match="raised a panic"):
        go.call("http_request", timeout=PATIENT)
    go.call("debug_trace", file="main.go", function="pick", calls=1, wait=0)
    assert re.search(r'returned .* 1, "x"', go.text("http_request", url="/?n=a", timeout=PATIENT))


def test_delves_own_error_is_no_crash_of_the_apps(go):
    go.set("pick", condition="v.(Num) == 1")
    assert "Delve failed: no type entry" in go.text("http_request", url="/?n=a", timeout=PATIENT)
    assert "no type entry" not in go.text("get_crashes")


NODE = """
    async function name(user) {
      await null;
      return user.name; // @name
    }
    require("http").createServer(async (request, response) => {
      const user = { name: request.url };
      if (request.url === "/late") user.name = await name(user);
      for (let turn = 0; ; turn++) {
        if (turn) return 7;
        response.end(user.name); // @end
      }
    }).listen(8080);
"""


@pytest.mark.parametrize("url", ["/", "/late"])
def test_a_step_out_of_nodes_handler_does_not_stop_the_next_request(start, url):
    app = Debugged(start({"app.js": NODE}, "--debug", "app.js"), "app.js")
    app.set("end" if url == "/" else "name")
    assert "Paused" in app.text("http_request", url=url, timeout=PATIENT)
    app.clear()
    if url == "/late":
        assert app.stop("debug_step_out")["line"] in (app.line("end") - 3, app.line("end") - 2)
    assert re.search(r"left the project's code.*result: 7", app.text("debug_step_out", wait=PATIENT))
    assert app.text("http_request", url=url, timeout=PATIENT).startswith("200")
