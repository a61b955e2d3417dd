import json
import os
import signal

import pytest

from reflexbox.errors import Problem
from tests.support.machine import Machine, eventually
from tests.support.model import ScriptedModel, call, say
from tests.support.needs import need

APP = """
    import logging, sys, time
    kept = []
    def obey(word):
        if word == "storm":
            print("\\n".join(f"ERROR number {n}" for n in range(5000)))
        elif word == "crash":
            divisor = 0
            1 / divisor
        elif word == "grow":
            kept.append(b"x" * 120 * 2**20)
        elif word == "later":
            time.sleep(1.5)
            print("ERROR while away")
        else:
            print(word)
    for line in sys.stdin:
        try:
            obey(line.strip())
        except Exception:
            logging.exception("failed")
"""
NODE = """
    require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const doubled = line * 2;
      console.log("got", doubled);
    });
"""


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    need("docker")
    with ScriptedModel() as model:
        machine = Machine(tmp_path_factory.mktemp("watches"), **model.env)
        yield machine, model
        machine.close()


@pytest.fixture
def model(world):
    world[1].play(lambda request: say("Seen."))
    return world[1]


@pytest.fixture(scope="module")
def running(world):
    return world[0].start({"app.py": APP}, "-i", "app.py")


@pytest.fixture
def session(running):
    yield running
    for watch in watches(running):
        running.call("remove_watch", id=watch["id"])


def watches(session):
    return session.call("list_watches").data["watches"]


def fired(session, times):
    """Wait until every watch has fired so often, and is looking again."""
    eventually(lambda: all(watch["fired"] >= times and not watch["busy"] for watch in watches(session)))
    return watches(session)


def type_in(session, *words):
    for word in words:
        session.call("send_input", input=word, wait=0)


def test_a_storm_is_one_run_and_a_restart_of_the_server_neither_drops_nor_doubles(session, model):
    session.call("add_watch", pattern="error", prompt="Look into it.", cooldown=0)
    type_in(session, "storm")
    fired(session, 1)
    assert "Look into it." in model.requests[0].first
    assert "ERROR number 0" in model.requests[0].first
    assert "write_file" not in model.requests[0].tools

    def counted():
        return sum(int(each.first.split("Matching lines: ")[1].split(".")[0]) for each in model.requests)

    eventually(lambda: counted() == 5000 and watches(session)[0]["fired"] == len(model.requests))
    runs = len(model.requests)
    assert runs <= 2  # the storm may straddle one look
    type_in(session, "later")
    os.kill(json.loads((session.machine.data / "server.json").read_text())["pid"], signal.SIGKILL)
    session.machine.run("server", "start", check=True)
    fired(session, runs + 1)
    assert (len(model.requests), counted()) == (runs + 1, 5001)
    assert "ERROR while away" in model.requests[-1].first


def test_a_watch_does_not_loop_on_its_own_runs_output_and_keeps_to_its_cap(session, model):
    turns = [call("send_input", input="echo"), call("add_watch", pattern="x", prompt="more"), say("Done.")]
    model.play(lambda request: turns[request.step])
    session.call("add_watch", pattern="^echo", regex=True, prompt="Answer.", cooldown=0)
    type_in(session, "echo")
    fired(session, 1)
    assert "Only a run that a person started" in model.requests[-1].last
    model.play(lambda request: say("Seen."))
    type_in(session, "echo by a person")
    fired(session, 2)
    assert [("Matching lines: 1." in each.first, "by a person" in each.first) for each in model.requests] == [
        (True, True)
    ]

    session.call("add_watch", pattern="costly", prompt="Think.", max_usd=0.000001)
    type_in(session, "costly")
    assert "cap of" in eventually(lambda: watches(session)[1]["error"])
    assert len(model.requests) == 1


def test_a_crash_and_a_threshold(session, model):
    session.call("add_watch", crash=True, prompt="Explain.")
    session.call("add_watch", metric="memory", threshold=100, prompt="What grows?")
    type_in(session, "crash", "grow")
    eventually(lambda: all(watch["spent_usd"] for watch in watches(session)))
    type_in(session, "crash")  # in the cooldown
    taken = len(session.call("get_metrics").data["samples"])
    newest = eventually(lambda: session.call("get_metrics").data["samples"][taken:])[-1]
    assert newest["memory"] > 120
    assert newest["threads"] >= 1
    assert newest["files"] >= 3
    assert next(session.api.stream("/samples"))["session_id"] == session.id
    crash, metric = sorted((each.first for each in model.requests), key=lambda text: "Explain." not in text)
    assert "divisor = 0" in crash
    assert "memory over 100 MB" in metric


def test_bad_and_pathological_patterns(session, model):
    with pytest.raises(Problem, match="Check the pattern"):
        session.call("add_watch", pattern="(", regex=True, prompt="x")
    with pytest.raises(Problem, match="Give one of"):
        session.call("add_watch", metric="cpu", prompt="x")
    session.call("add_watch", pattern="^(a|aa)+$", regex=True, prompt="x")
    type_in(session, "a" * 80 + "!", "still flowing")
    session.printed("still flowing")
    assert eventually(lambda: watches(session)[0]["error"])
    assert model.requests == []


def test_a_breakpoint_prompt_runs_with_the_stop_and_resumes_unless_told_to_stay(world, model):
    session = world[0].start({"app.js": NODE}, "--debug", "app.js")
    session.call("debug_set_breakpoint", file="app.js", line=3, prompt="Is it right?")
    type_in(session, "21")
    session.printed("got 42")
    assert "Is it right?" in model.requests[0].first
    assert "doubled = 42" in model.requests[0].first

    placed = session.call("debug_set_breakpoint", file="app.js", line=3, prompt="And now?", stay=True).data
    type_in(session, "4")
    assert [watch["prompt"] for watch in fired(session, 1)] == ["And now?"]
    assert session.call("get_process_state").data["state"] == "paused"
    session.call("debug_remove_breakpoint", breakpointId=placed["id"])
    assert watches(session) == []
