"""WSGI and ASGI tell which request a stack serves, where the routes in the source would not."""

import pytest

from tests.support.commands import PATIENT
from tests.support.debugging import Debugged
from tests.support.diagnoses import places

APP = """
    import asyncio, logging, sqlite3, tempfile, threading, time
    import uvicorn
    from fastapi import APIRouter, FastAPI, Response
    app, path = FastAPI(), tempfile.mktemp()
    sqlite3.connect(path).execute("CREATE TABLE t (n)")
    users = APIRouter(prefix="/users")
    orders = APIRouter(prefix="/orders")
    @users.get("/{id}")
    async def user(id: int):
        await asyncio.sleep(id)  # @user
    @orders.get("/{id}")
    def order(id: int):
        end = time.time() + id
        while time.time() < end: sum(range(1000))  # @order
    @app.get("/nap/{kind}")
    def nap(kind: str):
        if kind == "mine":
            time.sleep(60)  # @mine
        threading.Event().wait(60)
    @app.get("/block")
    async def block():
        time.sleep(60)  # @block
    @app.get("/price/{sku}")
    def price(sku: str, seconds: float):
        time.sleep(seconds)
        return {}[sku]
    def job():
        for _ in range(600):
            try:
                {}["job"]
            except KeyError:
                logging.exception("The job failed")
            time.sleep(0.1)
    @app.get("/jobs")
    def jobs():
        threading.Thread(target=job).start()
        time.sleep(0.5)
    @app.get("/down")
    def down():
        time.sleep(0.5)
        return Response(status_code=503)
    SLOW = "WITH c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 1e9) INSERT INTO t SELECT max(n) FROM c"
    @app.get("/sql/{kind}")
    def sql(kind: str):
        sqlite3.connect(path, timeout=60).execute(SLOW if kind == "slow" else "DELETE FROM t")  # @sql
    app.include_router(users)
    app.include_router(orders)
    uvicorn.run(app, port=8000)
"""


SERVERS = {
    "requirements.txt": "aiohttp\ndjango\nflask\ntornado\nuvicorn",
    "work.py": """
        import asyncio, threading
        def wait(name):
            if name == "theirs":
                threading.Event().wait(60)
            threading.Event().wait({"mine": 60}[name])
        async def await_(name):
            if name == "theirs":
                await asyncio.sleep(60)
            await asyncio.sleep({"mine": 60}[name])
    """,
    "with_flask.py": """
        import flask, work
        app = flask.Flask(__name__)
        app.add_url_rule("/" + "go/<name>", view_func=work.wait)
        app.run(port=8000)
    """,
    "with_django.py": """
        import sys, uvicorn, work
        from django.conf import settings
        from django.core import asgi, wsgi
        from django.core.servers import basehttp
        from django.http import StreamingHttpResponse
        from django.urls import path
        settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="none")
        if sys.argv[1] == "asgi":
            urlpatterns = [path("go/<name>", lambda request, name: work.wait(name))]
            uvicorn.run(asgi.get_asgi_application(), port=8000)
        urlpatterns = [path("go/<name>", lambda request, name: StreamingHttpResponse(map(work.wait, [name])))]
        basehttp.run("127.0.0.1", 8000, wsgi.get_wsgi_application(), threading=True)
    """,
    "with_aiohttp.py": """
        import work
        from aiohttp import web
        class Go(web.View):
            async def get(self):
                await work.await_(self.request.match_info["name"])
        app = web.Application()
        app.router.add_view("/go/{name}", Go)
        web.run_app(app, port=8000)
    """,
    "with_tornado.py": """
        import tornado.ioloop, tornado.web, work
        class Go(tornado.web.RequestHandler):
            async def get(self, name):
                await work.await_(name)
        tornado.web.Application([("/go/(.*)", Go)]).listen(8000)
        tornado.ioloop.IOLoop.current().start()
    """,
}


@pytest.fixture(scope="module")
def running(start_shared):
    session = start_shared({"app.py": APP, "requirements.txt": "fastapi\nuvicorn"}, "--shell", "--write", "app.py")
    return Debugged(session, "app.py")


@pytest.fixture
def app(running):
    running.call("restart_process")
    running.call("http_request", url="/users/0", timeout=PATIENT)
    return running


def meanwhile(app, url):
    app.call("exec_shell", command=f"curl -sm 60 'localhost:8000{url}' >/dev/null & sleep 0.5")


def timed_out(app, url):
    return app.call("http_request", url=url, timeout=300).data["evidence"]


def at(app, mark):
    return f"app.py:{app.line(mark)}"


def test_a_request_comes_before_another_that_computes(app):
    meanwhile(app, "/orders/60")
    found = timed_out(app, "/users/60")
    assert places(found)[:2] == [at(app, "user"), at(app, "order")]
    assert found["suspects"][1]["note"].endswith("for other work")
    found = app.call("diagnose", symptom="slow", command="curl -s localhost:8000/users/1").data
    assert places(found)[0] == at(app, "user")
    assert "for other work" in found["suspects"][places(found).index(at(app, "order"))]["note"]


def test_two_requests_to_one_route_are_told_apart_in_a_pools_threads(app):
    meanwhile(app, "/nap/theirs")
    notes = {each["line"]: each["note"] for each in timed_out(app, "/nap/mine")["suspects"]}
    assert next(iter(notes)) == app.line("mine")
    assert "other work" not in notes[app.line("mine")] and "other work" in notes[app.line("mine") + 1]


def test_whoever_blocks_the_event_loop_comes_first(app):
    meanwhile(app, "/nap/theirs")
    meanwhile(app, "/block")
    found = timed_out(app, "/users/0")
    assert places(found)[0] == at(app, "block") and "blocks the event loop" in found["finding"]


def test_a_statement_waits_behind_one_that_runs(app):
    meanwhile(app, "/sql/slow")
    found = timed_out(app, "/sql/mine")
    assert f"is computing at {at(app, 'sql')}, while it holds `SQLite's lock`, which 1 more" in found["finding"]


def test_a_5xx_is_not_given_the_crash_of_a_job(app):
    app.call("http_request", url="/jobs")
    assert app.call("http_request", url="/down").data["evidence"]["finding"].startswith("No crash of this request")


def test_a_5xx_says_whether_the_values_are_its_own(app):
    found = app.call("http_request", url="/price/first?seconds=0").data["evidence"]
    assert "KeyError: 'first'" in found["finding"] and not found["notes"]
    app.call("exec_shell", command="curl -s --rate 10/s 'localhost:8000/price/other?seconds=0&[1-99]' >/dev/null &")
    found = app.call("http_request", url="/price/mine?seconds=0.3").data["evidence"]
    assert ("KeyError: 'mine'" in found["finding"]) != ("in another request" in " ".join(found["notes"]))


@pytest.fixture(scope="module")
def servers(start_shared):
    return start_shared(SERVERS, "--shell", "--write", "work.py")


@pytest.mark.parametrize(
    ("command", "line"),
    [("flask.py", 5), ("django.py asgi", 5), ("django.py streams", 5), ("aiohttp.py", 9), ("tornado.py", 9)],
)
def test_a_request_is_never_taken_for_other_work(servers, command, line):
    servers.call("run_app", command=f"python with_{command}")
    for name in "one", "two":
        found = servers.call("http_request", url=f"/go/{name}", timeout=PATIENT).data["evidence"]
        assert found["finding"].startswith(f"It fails with KeyError: '{name}' at work.py:{line}.")
    if is_known := "tornado" not in command:
        meanwhile(servers, "/go/theirs")
    suspects = [each for each in timed_out(servers, "/go/mine")["suspects"] if each["file"] == "work.py"]
    notes = {each["line"]: each["note"] for each in suspects if "Guess" not in each["note"]}
    assert next(iter(notes)) == line and "other work" not in notes[line]
    assert ("other work" in notes.get(line - 1, "")) == is_known
