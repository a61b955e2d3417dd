"""`reflexbox fix`, from a report to a branch."""

import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import psutil
import pytest

from tests.cli.test_mcp import client
from tests.support.fixing import COMMAND, MEND, NEW_TEST, REPRODUCE, SUBMIT, WRITE_TEST, check_branch, edit, fixer
from tests.support.forges import Forge, git
from tests.support.machine import eventually, write_files
from tests.support.model import call, fail, say
from tests.support.needs import need

SENTRY = """
import json, sys, sentry_sdk
from sentry_sdk.integrations.wsgi import SentryWsgiMiddleware
from sentry_sdk.transport import Transport
from wsgiref.util import setup_testing_defaults
from shop.prices import price

class Printing(Transport):
    def capture_envelope(self, envelope):
        if envelope.get_event():
            sys.stdout.buffer.write(envelope.serialize())

sentry_sdk.init("http://key@127.0.0.1:9/1", transport=Printing)
environ = {"PATH_INFO": "/price", "QUERY_STRING": "code=ten", "HTTP_X_SESSION": "hunter2", "HTTP_X_PLAN": "gold"}
setup_testing_defaults(environ)
SentryWsgiMiddleware(lambda environ, _: price(50, environ["QUERY_STRING"][5:]))(environ, None)
"""


def printed(project, *args):
    done = subprocess.run([sys.executable, "-B", *args], cwd=project, capture_output=True, text=True)
    return done.stdout or done.stderr


def report_of(kind, project):
    """Each is made by the real program, on a machine where the project lay elsewhere."""
    if kind == "words":
        return "Customers say that the code ten does not work.\n"
    if kind in ("traceback", "sentry"):
        return printed(project, *(["-c", SENTRY] if kind == "sentry" else ["app.py"])).replace(str(project), "/srv/www")
    write_files(project, {"tests/test_ci.py": NEW_TEST})
    log = printed(project, "-m", "pytest", "--color=yes", "-p", "no:cacheprovider", "--junit-xml=junit.xml")
    stamped = "".join(f"test\tRun pytest\t2026-01-02T03:04:05.6789012Z {line}\n" for line in log.splitlines())
    report = (project / "junit.xml").read_text() if kind == "junit" else stamped
    git(project, "clean", "-f")
    return report


def told(model):
    return [request.last for request in model.requests if request.step]


@pytest.mark.parametrize("kind", ["traceback", "ci", "junit", "sentry", "words"])
def test_each_kind_of_report_ends_in_a_branch(laptop, model, shop, kind):
    report = report_of(kind, shop)
    model.play(fixer())
    done = laptop.run("fix", "--json", input=report, cwd=shop, check=True)
    fix = json.loads(done.stdout)
    assert (fix["state"], fix["delivered"]["files"]) == ("proven", ["shop/prices.py", "tests/test_case.py"])
    assert "still pass (1 passed before; 1 passed after)" in fix["proof"]["reason"]
    check_branch(shop, fix["delivered"]["branch"])
    assert (git(shop, "status", "--porcelain"), git(shop, "branch", "--show-current")) == ("", "trunk\n")
    first = model.requests[0].first
    assert kind == "words" or ("shop/prices.py:5" in first and ">    5     return CODES[code]" in first)
    if kind == "sentry":
        assert all(part in first for part in ("GET http://127.0.0.1/price?code=ten", "X-Plan: gold", "code = 'ten'"))
        assert "hunter2" not in first.partition("Raised")[0]


def test_attempts_race_and_the_smallest_proven_one_opens_the_pull_request(laptop, model, shop, tmp_path_factory):
    need("gh")
    weakening = edit("40", "50", "tests/test_case.py") + edit("CODES[code]", "CODES.get(code, 0)")
    breaking = edit("CODES[code]", "{'ten': 10}[code]")
    wordy = edit(
        "return CODES[code]", "code = code.upper()\n    code = code.strip()\n    assert code\n    return CODES[code]"
    )
    small = MEND + edit('CODES = {"TEN"', '# Per cent\nCODES = {"TEN"') + edit("# Per", "# Not per")
    wordy += edit("amount - discount(code)", "-discount(code) + amount")
    planted = edit("CODES[code]", "1 // 0") + WRITE_TEST + call("submit_reproduction", command=COMMAND, expect="Zero")
    other = call("submit_reproduction", command="python3 -c 'int(\"x\")'", expect="ValueError")
    undo = edit("CODES.get(code, 0)", "CODES[code]")
    model.play(
        fixer(
            [planted, other, *REPRODUCE],
            [weakening + SUBMIT, undo + breaking + SUBMIT],
            [small + SUBMIT],
            [wordy + SUBMIT],
        )
    )
    write_files(shop, {"report.txt": report_of("traceback", shop)})
    with Forge("gh", tmp_path_factory.mktemp("forge")) as forge:
        forge.host(shop)
        done = laptop.run(
            "fix", "report.txt", "--attempts=3", "--budget=3", "--pr", cwd=shop, env=forge.env, check=True
        )
    for reply in (
        "it ran without your changes to shop/prices.py",
        "not as the report does",
        "Your edits to tests were dropped: tests/test_case.py",
        "get worse: test_a_code",
    ):
        assert any(reply in text for text in told(model)), reply
    assert "The test does not need the change at shop/prices.py:1\n" in done.stdout
    assert "uncommitted" not in done.stderr
    [request] = forge.requests
    assert "Not per cent" in git(forge.bare, "show", f"{request['head']}:shop/prices.py")
    for part in ("KeyError: 'ten'\n  at shop/prices.py:5 discount", "case-sensitive", COMMAND, "+# Not per cent"):
        assert part in request["body"]
    check_branch(shop, request["head"])


def test_honest_endings_exit_with_1_and_make_no_branch(laptop, model, shop):
    no_test = call("submit_reproduction", command="python3 app.py", expect="KeyError")
    model.play(fixer([no_test, call("submit_reproduction", tried="I priced carts with every code.")]))
    done = laptop.run("fix", "--text", "Prices are off on Tuesdays", cwd=shop)
    assert (done.returncode, done.stdout.splitlines()[3]) == (1, "Tried: I priced carts with every code.")
    assert done.stdout.startswith(
        "NOT REPRODUCED: Could not reproduce it.\nTried: python3 app.py\n  It fails, but it is no"
    )
    model.play(fixer(REPRODUCE, [say("It is fixed, trust me.")]))
    done = laptop.run("fix", "--text", "ten fails", cwd=shop)
    assert (done.returncode, done.stdout[:10], git(shop, "branch").split()) == (1, "NOT FIXED:", ["*", "trunk"])


def test_a_model_that_declines_ends_the_fix_without_advice_for_a_chat(laptop, model, shop):
    model.play(fixer([say("No.").but(stop="refusal")]))
    done = laptop.run("fix", "--text", "ten fails", cwd=shop)
    assert (done.returncode, done.stdout.splitlines()[0]) == (3, "UNFINISHED: The model declined to go on.")


def test_it_resumes_after_a_crash_a_failed_model_and_a_spent_budget(laptop, model, shop):
    model.play(fixer())
    poor = laptop.run("fix", "--text", "ten fails", "--budget", "0.0001", cwd=shop)
    assert (poor.returncode, poor.stdout[:11], model.requests) == (3, "UNFINISHED:", [])
    model.play(fixer(REPRODUCE, [fail(400)]))
    assert laptop.run("fix", "--resume", "--budget", "5", cwd=shop).returncode == 3

    asked, killed = threading.Event(), threading.Event()
    model.play(fixer([], [MEND, lambda _: asked.set() or (killed.wait(60) and SUBMIT)]))
    with laptop.spawn("fix", "--resume", cwd=shop) as command:
        assert asked.wait(60)
        command.kill()
    server = psutil.Process(json.loads((laptop.data / "server.json").read_text())["pid"])
    server.kill()
    eventually(lambda: not server.is_running() or server.status() == "zombie")
    killed.set()
    laptop.run("fix", "--resume", "--branch", "at-last", cwd=shop, check=True)
    assert not any("submit_reproduction" in request.tools for request in model.requests)
    check_branch(shop, "at-last")


def test_a_sessions_crash_is_fixed_in_containers_without_its_other_changes(laptop, model, shop):
    need("docker")
    session = laptop.start(shop, "--runtime", "docker", "--write", "app.py")
    eventually(lambda: session.call("get_crashes").data["crash"])
    session.call("write_file", path="notes", content="mine")
    model.play(fixer())
    done = laptop.run("fix", "--crash", "--branch", "crash", cwd=shop, check=True)
    assert "which the branch lacks: notes." in done.stderr
    assert "code = 'ten'" in model.requests[0].first
    assert git(shop, "diff", "--name-only", "trunk", "crash").split() == ["shop/prices.py", "tests/test_case.py"]
    assert "code.upper()" in session.text("get_changes")
    events = session.api.stream("/events", session=session.id, after=0)
    states = (event["data"]["state"] for event in events if event["kind"] == "fix")
    assert list(dict.fromkeys(iter(states.__next__, "proven"))) == ["reproducing", "fixing", "proving"]


def test_a_fix_that_is_cancelled_or_loses_its_session_leaves_no_fork(laptop, shop):
    session = laptop.start(shop, "--command", "true")
    path = f"/sessions/{session.id}/fixes"

    def forks():
        with closing(sqlite3.connect(laptop.data / "reflexbox.db")) as db:
            return db.execute("SELECT id FROM sessions WHERE forked_from = ?", [session.id]).fetchall()

    path += "/" + session.api.post(path, {"report": "It is wrong", "agent": "client"})["id"]
    eventually(lambda: session.api.get(path)["steps"][0]["state"] == "running")
    cancelled = session.api.post(f"{path}/cancel")
    assert (cancelled["state"], cancelled["reason"]) == ("unfinished", "It was cancelled.")
    eventually(lambda: not forks())
    session.api.post(f"{path}/resume")
    eventually(lambda: session.api.get(path)["steps"][0]["state"] == "running")
    [(fork,)] = forks()
    session.remove()
    eventually(lambda: not (laptop.data / "vaults" / fork).exists())


@pytest.mark.anyio
async def test_over_mcp_the_clients_own_model_does_the_steps(laptop, model, shop):
    model.play([])
    async with client(laptop, shop, "--write", "--shell", "--tools", "core") as mcp:

        async def fix(action, **arguments):
            return (await mcp.call_tool("fix", {"action": action, **arguments})).content[0].text

        assert "shop/prices.py:5 in discount" in await fix("start_fix", report=report_of("traceback", shop))
        assert "No such task" in await fix("submit_repair", title="Early", cause="")
        test = [{"path": "tests/test_case.py", "old_string": "", "new_string": NEW_TEST}]
        assert (await fix("submit_reproduction", command=COMMAND, expect="KeyError", edits=test)).startswith(
            "REPRODUCED"
        )
        assert "submit_repair" in await fix("get_fix")
        for new, verdict in (("[code.lower()]", "NOT FIXED"), ("[code.upper()]", "PROVEN")):
            edits = [{"path": "shop/prices.py", "old_string": "[code]", "new_string": new}]
            assert (await fix("submit_repair", title="Any case", cause="Case.", edits=edits)).startswith(verdict)
        assert (await fix("get_fix")).startswith("PROVEN")
    laptop.run("fix", "--resume", "--branch", "by-mcp", cwd=shop, check=True)
    check_branch(shop, "by-mcp")


@pytest.mark.parametrize(
    ("args", "report", "said"),
    [
        ([], " \n", "is empty"),
        (["-"], "x" * (4 << 20) + "x", "may have 4 MB"),
        (["-"], "T\0r\0a\0", "not UTF-8"),
        (["--text", "a", "--resume"], "", "Give one of"),
        (["--branch", "trunk"], "a", "a branch trunk already"),
        (["--pr"], "a", "has no origin"),
        (["--resume"], "", "no fix to resume"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_before_anything_is_spent(laptop, shop, args, report, said):
    done = laptop.run("fix", *args, input=report, cwd=shop)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
