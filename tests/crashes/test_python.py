import subprocess
import sys

import pytest

from tests.support.machine import eventually

AWKWARD = """
    import asyncio, dataclasses, logging, multiprocessing, os, sitecustomize, sys, threading, time

    @dataclasses.dataclass(slots=True)
    class User:
        name: str
        password: str

    class Awkward(Exception):
        def __repr__(self): time.sleep(999)
        __str__ = __repr__
        def __getattr__(self, name): raise AttributeError(name)

    def look(rows, odd, long):
        raise odd

    async def fail(number):
        raise OSError(number)

    async def tasks():
        asyncio.create_task(fail(1))
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(fail(2))
        except* OSError:
            logging.exception("grouped")

    def dive(depth):
        dive(depth + 1)

    def price(user, settings):
        try:
            return settings["rate"]
        except KeyError as error:
            raise ValueError(f"no rate for {user.password} at {os.environ['SHOP_TOKEN']}") from error

    if __name__ == "__main__":
        print("own", sitecustomize.OWN, [entry for entry in sys.path if "probes" in entry])
        logging.basicConfig(handlers=[logging.NullHandler()])
        rows = iter([1, 2])
        for _ in range(3):
            try:
                look(rows, Awkward() if _ == 0 else Awkward.__base__(), "x" * 10**7)
            except Exception:
                logging.exception("once")
                logging.exception("and again")
        print("rows", list(rows))
        for runner in threading.Thread(target=dive, args=[0]), multiprocessing.Process(target=lambda: 1 / 0):
            runner.start()
            runner.join()
        asyncio.run(tasks())
        sys.excepthook = lambda *_: None
        price(User("Ada", "sword" + "fish"), {"db": {"credentials": ["hunter2"], "port": 5}})
"""


def values(frame):
    return {variable["name"]: variable["value"] for variable in frame["locals"]}


def test_the_hooks_pass_for_the_defaults_and_a_hook_that_calls_one_is_reported_once(start):
    app = """
        import sys, threading
        print(sys.excepthook is sys.__excepthook__, sys.unraisablehook is sys.__unraisablehook__)
        print(threading.excepthook is threading.__excepthook__)
        sys.excepthook = lambda *details: sys.__excepthook__(*details)
        1 / 0
    """
    session = start({"app.py": app}, "app.py")
    session.exited()
    assert session.lines("stdout") == ["True True", "True"]
    assert [(each["origin"], each["count"]) for each in session.call("get_crashes").data["crashes"]] == [
        ("uncaught", 1)
    ]


@pytest.mark.parametrize("code", ["raise ExceptionGroup('both', [OSError(1), KeyError(2)])", "import os; os.getcwdd()"])
def test_an_uncaught_error_is_printed_as_without_the_probe(start, code):
    session = start({"app.py": "", "fails.py": code}, "--shell", "app.py")
    probed, plain = (session.sh(f"python {flag} fails.py 2>&1 | cat") for flag in ("", "-E"))
    assert probed == plain and ("KeyError: 2" in plain or "Did you mean" in plain)


def test_every_kind_of_failure_is_captured_and_kept(start):
    files = {"app.py": AWKWARD, "lib/sitecustomize.py": "OWN = True", "values.py": "1/0"}
    session = start(files, "-e", "PYTHONPATH=lib", "-e", "SHOP_TOKEN=tok-12345", "--command", "python app.py")
    session.exited()
    assert session.lines() == ["own True []", "rows [1, 2]"]

    reply = session.call("get_crashes")
    error = reply.data["crash"]["error"]
    assert error["message"] == "no rate for <masked> at <masked>" and error["cause"]["type"] == "KeyError"
    assert values(error["frames"][0]) == {
        "user": "User(name='Ada', password=<masked>)",
        "settings": "{'db': {'credentials': <masked>, 'port': 5}}",
    }
    assert '>   32         return settings["rate"]' in reply.text and "swordfish" not in str(reply)
    assert "    user = User(name='Ada', password=<masked>)" in session.lines("system")

    found = {crash["title"].partition(":")[0]: crash for crash in reply.data["crashes"]}
    assert {name: (crash["origin"], crash["count"]) for name, crash in found.items()} == {
        "Awkward": ("logged", 1),
        "Exception": ("logged", 2),
        "RecursionError": ("uncaught", 1),
        "ZeroDivisionError": ("uncaught", 1),
        "OSError": ("task", 1),
        "ExceptionGroup": ("logged", 1),
        "ValueError": ("uncaught", 1),
    }
    texts = {name: session.text("get_crashes", id=crash["id"]) for name, crash in found.items()}
    assert "…(10000000 long)" in texts["Awkward"] and "rows = <list_iterator>" in texts["Awkward"]
    assert "more like it]" in texts["RecursionError"] and len(texts["RecursionError"]) < 2000
    assert "Member 1 of ExceptionGroup: OSError: 2" in texts["ExceptionGroup"]

    events = session.api.stream("/events", session=session.id, after=0)
    assert next(event["data"] for event in events if event["kind"] == "crash")["place"] == "app.py:14"
    session.api.post(f"/sessions/{session.id}/stop")
    assert session.call("get_crashes").data == reply.data


def test_many_crashes_are_bounded_and_nonsense_on_the_channel_is_dropped(machine):
    app = """
        import logging, os, socket
        with socket.socket(socket.AF_UNIX) as channel:
            channel.connect(os.environ["REFLEXBOX_PROBE"])
            channel.sendall(b'{\\n[]\\n{"kind": "crash", "error": {"frames": [7]}}\\n')
        logging.basicConfig(handlers=[logging.NullHandler()])
        for kind in [*range(60), *[60] * 500]:
            try:
                raise type(f"Error{kind}", (Exception,), {})("\\udc80")
            except Exception:
                logging.exception("")
    """
    session = machine.start({"app.py": app, "json.py": "1/0", "channel.py": "1/0"}, "--runtime", "local", "app.py")
    session.exited()
    crashes = session.call("get_crashes").data["crashes"]
    assert (len(crashes), crashes[0]["count"], crashes[-1]["title"]) == (50, 500, "Error11: ?")
    session.remove()


SERVERS = """
    import socket, sys, threading, urllib.request, warnings, wsgiref.simple_server
    import django.conf, django.core.wsgi, django.urls, fastapi, flask, uvicorn

    def view(name):
        def broken(request=None):
            framework = name
            raise type(name, (Exception,), {})()
        return broken

    def wsgi(app):
        server = wsgiref.simple_server.make_server("127.0.0.1", 0, app)
        return server.serve_forever, server.server_port

    plain, debugged, api = flask.Flask("plain"), flask.Flask("debugged"), fastapi.FastAPI()
    plain.get("/")(view("Flask"))
    debugged.get("/")(view("FlaskDebug"))
    debugged.debug = True
    api.get("/")(view("FastAPI"))
    urlpatterns = [django.urls.path("", view("Django"))]
    django.conf.settings.configure(ROOT_URLCONF="__main__", ALLOWED_HOSTS=["*"])

    from werkzeug.debug import DebuggedApplication
    listener = socket.create_server(("127.0.0.1", 0))
    for serve, port in (
        wsgi(plain),
        wsgi(DebuggedApplication(debugged)),
        wsgi(django.core.wsgi.get_wsgi_application()),
        (lambda: uvicorn.Server(uvicorn.Config(api)).run([listener]), listener.getsockname()[1]),
    ):
        threading.Thread(target=serve, daemon=True).start()
        for _ in range(2):
            try:
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/")
            except OSError as error:
                print(error.code)
    input()
"""


def installed(folder, *packages):
    target = folder / "site-packages"
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable, "--target", target]
    subprocess.run([*install, *packages], check=True)
    return target


def test_a_500_in_real_frameworks(machine, tmp_path):
    frameworks = installed(tmp_path, "flask", "django", "fastapi", "uvicorn")
    command = f"'{sys.executable}' app.py"
    options = ["--runtime", "local", "-e", f"PYTHONPATH={frameworks}", "--command", command]
    session = machine.start({"app.py": SERVERS}, *options)

    def counts():
        return {crash["title"]: crash["count"] for crash in session.call("get_crashes").data["crashes"]}

    eventually(lambda: counts().get("FastAPI") == 2 or session.info()["app"]["state"] == "exited", 120)
    assert counts() == {"Flask": 2, "FlaskDebug": 2, "Django": 2, "FastAPI": 2}
    text = session.text("get_crashes")
    assert "framework = 'FastAPI'" in text and "library frames" in text and len(text) < 2000
    session.remove()


LOGGERS = """
    import sys, loguru, structlog
    from structlog.processors import CallsiteParameter as Of, CallsiteParameterAdder

    structlog.configure([CallsiteParameterAdder([Of.FUNC_NAME]), lambda logger, level, event: event["func_name"]])
    loguru.logger.configure(handlers=[{"sink": lambda line: print(line.record["function"])}])

    def pay(log, kind):
        try:
            raise kind
        except kind:
            log.exception("no")

    pay(structlog.get_logger(), KeyError)
    pay(loguru.logger, OSError)
"""


@pytest.mark.parametrize("loguru", ["loguru", "loguru==0.6.0"])
def test_other_loggers_errors_are_captured_and_still_say_who_logged(machine, tmp_path, loguru):
    frameworks = installed(tmp_path, "structlog", loguru)
    options = ["--runtime", "local", "-e", f"PYTHONPATH={frameworks}", "--command", f"'{sys.executable}' app.py"]
    session = machine.start({"app.py": LOGGERS}, *options)
    session.exited()
    assert session.lines("stdout") == ["pay", "pay"]
    eventually(lambda: len(session.call("get_crashes").data["crashes"]) == 2)
    session.remove()


def test_a_library_whose_function_takes_other_arguments_runs_as_it_would(machine):
    files = {
        "gevent/hub.py": "class Hub:\n    def print_exception(self, error):\n        print(error)",
        "app.py": "from gevent.hub import Hub\nHub().print_exception('late')",
    }
    session = machine.start(files, "--runtime", "local", "--command", f"'{sys.executable}' app.py")
    assert (session.exited()["exit_code"], session.lines("stdout")) == (0, ["late"])
    session.remove()


def run_locally(machine, files):
    """The exit code, what was printed, and the crashes' titles."""
    session = machine.start(files, "--runtime", "local", "--command", f"'{sys.executable}' app.py")
    try:
        code = session.exited()["exit_code"]
        return code, session.lines(), {crash["title"] for crash in session.call("get_crashes").data["crashes"]}
    finally:
        session.remove()


def test_a_hooked_function_can_be_pickled_mocked_and_kept_by_a_class(machine):
    app = """
        import logging, pickle, sys, traceback
        from unittest import mock

        class Kept:
            hook = sys.excepthook

        assert Kept().hook is sys.excepthook
        for hooked in traceback.print_exc, sys.excepthook:
            assert pickle.loads(pickle.dumps(hooked)) is hooked
        with mock.patch("traceback.print_exc", autospec=True) as printing:
            traceback.print_exc(3)
        printing.assert_called_with(limit=3)
        record = mock.Mock()
        assert logging.root.filter(record) is logging.Filterer().filter(record)
    """
    assert run_locally(machine, {"app.py": app}) == (0, [], set())


def test_a_report_calls_nothing_that_a_test_or_gevent_has_replaced(machine):
    app = """
        import _thread, logging, os, time
        from unittest import mock

        class Worded(Exception):
            def __str__(self): return "in words"

        logging.basicConfig(handlers=[logging.NullHandler()])
        fake = mock.Mock()
        time.monotonic, os.path.dirname = fake.monotonic, fake.dirname
        _thread.start_new_thread, _thread.allocate_lock = fake.start_new_thread, fake.allocate_lock
        try:
            raise Worded("in words")
        except Worded:
            logging.exception("")
        print(fake.mock_calls)
    """
    code, lines, (title,) = run_locally(machine, {"app.py": app})
    assert (code, lines) == (0, ["[]"]) and "in words" in title


def test_old_werkzeugs_page_and_structlogs_tuple_are_captured_but_not_what_pytest_caught(machine):
    files = {
        "werkzeug/__init__.py": "",
        "structlog/__init__.py": "",
        "werkzeug/debug/tbtools.py": "class Traceback:\n    def __init__(self, exc_type, exc_value, tb): pass",
        "structlog/_base.py": "class BoundLoggerBase:\n    def _process_event(self, method, event, fields): pass",
        "app.py": """
            import sys, structlog._base, werkzeug.debug.tbtools

            def caught(kind):
                try:
                    raise kind
                except kind:
                    return sys.exc_info()

            werkzeug.debug.tbtools.Traceback(*caught(KeyError))
            structlog._base.BoundLoggerBase()._process_event("error", "", {"exc_info": caught(OSError)})
            try:
                raise IndexError
            except IndexError:
                structlog._base.BoundLoggerBase()._process_event("exception", "", {})
            sys.excepthook, sys.last_value = print, caught(ValueError)[1]
        """,
    }
    assert run_locally(machine, files) == (0, [], {"KeyError", "OSError", "IndexError"})


def test_a_new_error_at_the_address_of_an_old_one_is_not_taken_for_it(start):
    app = """
        import logging
        def price():
            raise KeyError("jam")
        def cart():
            try:
                price()
            except KeyError as error:
                logging.exception("cart")
                return id(error), id(error.__traceback__.tb_next.tb_frame)
        def bill():
            try:
                price()
            except KeyError as error:
                logging.exception("bill")
                return id(error), id(error.__traceback__.tb_next.tb_frame)
        pairs = [(cart(), bill()) for _ in range(20)]
        print(any(one == other for one, other in pairs))
    """
    session = start({"app.py": app}, "app.py")
    session.exited()
    assert session.lines("stdout") == ["True"]
    assert [each["count"] for each in session.call("get_crashes").data["crashes"]] == [20, 20]
