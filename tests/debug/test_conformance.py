"""What the debugger does in every language, against the real adapters in real containers. See samples/README.md."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest

from reflexbox.errors import Problem
from tests.support.debugging import PATIENT, Debugged
from tests.support.machine import eventually

SAMPLES = Path(__file__).with_name("samples")
LANGUAGES = sorted(path.parent.name for path in SAMPLES.glob("*/sample.toml"))


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=pytest.mark.slow) if name in ("rust", "dotnet") else name for name in LANGUAGES],
)
def sample(request, machine, start_shared):
    about = tomllib.loads((SAMPLES / request.param / "sample.toml").read_text())
    folder = shutil.copytree(SAMPLES / request.param, machine.project({}), dirs_exist_ok=True)
    session = start_shared(Path(folder), "--debug", "--write", "--shell", about["entry"])
    if "needs" in about and session.call("exec_shell", command=f"command -v {about['needs']}").data["exit_code"]:
        pytest.skip(f"{about['needs']} is not in the image")
    session.printed("ready", "stdout")
    debugged = Debugged(session, about["source"])
    debugged.entry = about["entry"]
    yield debugged
    session.call("stop_process")


@pytest.fixture
def app(sample):
    """The sample, running, with no breakpoints."""
    sample.clear()
    sample.run_on()
    sample.call("start_process", wait=0)
    return sample


def numbers(text):
    return [int(each) for each in re.findall(r"\b\d0\b", text)]


def test_a_stop_comes_whole_and_steps_lead_from_stop_to_stop(app):
    app.set("comment")
    app.send("order")
    stop = app.stop()
    assert (stop["reason"], stop["line"]) == ("breakpoint", app.line("call"))
    assert [(each["status"], each["hits"]) for each in app.breakpoints()] == [("moved", 1)]
    assert f"> {app.line('call')} " in stop["text"]
    assert "checkout" in stop["frames"][0]["name"].lower()
    assert "Ada" in stop["values"]["order"]
    assert numbers(stop["values"]["order"]) == [10, 20, 30]
    assert stop["values"]["password"] == "<masked>"
    assert len(stop["text"].encode()) < 2000
    assert app.call("get_process_state").data["state"] == "paused"

    inside = app.stop("debug_step_into")
    assert "total" in inside["frames"][0]["name"].lower()
    for _ in range(8):
        if inside["line"] == app.line("add"):
            break
        inside = app.stop("debug_step_over")
    assert inside["values"]["price"] == "10"
    assert app.text("debug_evaluate", expression="price + 1") == "11"
    after = app.stop("debug_step_over")
    assert "* amount = 10" in after["text"]
    assert "* prices" not in after["text"]

    caller = app.call("debug_get_call_stack").data["frames"][1]
    assert (caller["file"], caller["line"]) == (app.source, app.line("call"))
    variables = app.call("debug_get_scope_variables", callFrameId=caller["id"]).data["variables"]
    order = next(each for each in variables if each["name"] == "order")
    assert "Ada" in app.text("debug_get_scope_variables", reference=order["reference"])
    assert "hunter2" not in str(variables) + app.text("debug_evaluate", expression="password", callFrameId=caller["id"])

    back = app.stop("debug_step_out")
    assert back["line"] in (app.line("call"), app.line("print"))
    if back["line"] == app.line("call"):
        assert app.stop("debug_step_over")["values"]["due"] == "60"
    app.finish(None, "total 60")


def test_conditions_hit_counts_and_log_messages(app):
    app.set("add", condition="price == 20")
    app.send("order")
    assert app.stop()["values"]["amount"] == "10"
    app.finish(None, "total 60")

    app.set("add", hit_count=3, prompt="Is it right?")
    app.send("order")
    stop = app.stop()
    assert (stop["values"]["price"], stop["prompt"]) == ("30", "Is it right?")
    app.finish(None, "total 60")

    app.set("add", log_message="adding {price} to {amount}")
    app.set("call")
    app.send("order")
    app.stop()
    assert app.stop("debug_step_over")["line"] == app.line("print"), "a log message does not end a step"
    logged = [line.partition(": ")[2] for line in app.session.lines("system") if "adding" in line]
    assert logged == ["adding 10 to 0", "adding 20 to 10", "adding 30 to 30"]
    app.finish(None, "total 60")


def test_a_trace_records_whole_calls_and_leaves_the_app_running(app):
    reply = app.trace("total", lambda: [app.send("order") for _ in range(2)], calls=2)
    assert len(reply.data["trace"]["calls"]) == 2
    for call in reply.data["trace"]["calls"]:
        assert [(each["name"], numbers(each["value"])) for each in call["arguments"]] == [("prices", [10, 20, 30])]
        amounts = [step["changes"]["amount"] for step in call["steps"] if "amount" in step["changes"]]
        assert (amounts[-1], "10" in amounts) == ("60", True)
        assert (call["outcome"], call["value"]) == ("returned", "60")
    assert reply.data["app"]["state"] == "running"
    app.finish("thread", "worked 14")


def test_a_diagnosis_looks_through_the_debugger(app):
    is_compiled = app.source.endswith((".go", ".rs"))
    stuck = app.call("diagnose", symptom="stuck").data
    assert not is_compiled or stuck["suspects"][0]["file"] == app.source, stuck
    assert app.call("get_process_state").data["state"] == "running"
    assert "debugger" not in app.text("diagnose", symptom="slow", seconds=0.2)
    app.set("work")
    assert ("Not seen" in app.text("diagnose", symptom="fails", seconds=0.2)) == app.source.endswith(".rs")
    app.send("thread")
    assert app.stop()["values"]["doubled"] == "14"
    app.finish(None, "worked 14")


def test_another_thread_stops(app):
    app.set("work")
    app.send("thread")
    stop = app.stop()
    assert stop["values"]["doubled"] == "14"
    stack = app.call("debug_get_call_stack").data
    assert stop["thread"] in [each["id"] for each in stack["threads"]]
    app.finish(None, "worked 14")


def test_mistakes_get_clear_answers_and_the_session_lives_on(app):
    mistakes = [
        ("debug_set_breakpoint", {"file": "nowhere/missing.txt", "line": 1}, "not a file in the workspace"),
        ("debug_set_breakpoint", {"file": app.source, "line": 9999}, "there is no line 9999"),
        ("debug_remove_breakpoint", {"breakpointId": "bp999"}, "no breakpoint bp999"),
        ("debug_step_over", {}, "running, not paused"),
        ("debug_trace", {"file": app.source, "function": "totals"}, "Nearest: .*[tT]otal"),
    ]
    for tool, arguments, words in mistakes:
        with pytest.raises(Problem, match=words):
            app.call(tool, **arguments)
    app.set("add")
    app.send("order")
    app.stop()
    with pytest.raises(Problem, match="nonsense"):
        app.call("debug_evaluate", expression="nonsense")
    with pytest.raises(Problem, match="no frame 999"):
        app.call("debug_evaluate", expression="price", callFrameId=999)
    app.clear()
    app.finish(None, "total 60")


def test_a_busy_app_is_paused_and_a_paused_app_restarts_to_its_first_breakpoint(app):
    app.finish("spin", "spinning")
    for _ in range(30):  # about one pause in a hundred meets Go's signal for preemption
        stop = app.stop("debug_pause")
        assert stop["reason"] == "pause"
        assert "spin" in stop["frames"][stop["frame"]]["name"].lower()
        app.call("debug_resume", wait=1)
    app.stop("debug_pause")

    first = app.stop("run_app", path=app.entry, breakpoints=[{"file": app.source, "line": app.line("ready")}])
    assert first["line"] == app.line("ready")
    app.set("explode")
    app.finish(None, "ready")
    app.send("quit")
    assert app.session.exited()["exit_code"] == 7
    app.session.printed(f"never hit: {app.source}:{app.line('explode')}")


def test_an_uncaught_failure_stops_with_its_locals(app):
    app.send("crash")
    stop = app.stop()
    assert (stop["reason"], stop["line"]) == ("exception", app.line("explode"))
    assert stop["values"]["fuse"] == "3"
    assert "boom" in stop["text"].replace(stop["source"][0]["text"], "").split(f"> {stop['line']}")[0]
    assert len(stop["text"].encode()) < 2000
    eventually(lambda: not app.call("debug_resume", wait=PATIENT).data["stop"])
    assert app.session.exited()["exit_code"] != 0
