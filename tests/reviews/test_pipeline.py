"""Limits, restarts, budgets, and an MCP client in the model's place."""

import json
import os
import signal
import threading
from collections import Counter

import pytest

from reflexbox.errors import Problem
from tests.support.agent import Chat
from tests.support.machine import eventually
from tests.support.model import call, fail, say
from tests.support.reviewing import place_of, question, reviewer, stage_of
from tests.support.sarif import check_sarif

REVIEW = ("review", "--all", "--runtime", "local", "--json")
FILES = {f"m{number:02}.py": f"value = {number}\n" for number in range(12)}
QUESTIONS = {name: [question(1)] for name in list(FILES)[:7]}
TURNS = {
    f"{name}:1": [call("read_file", path=name), call("submit_finding", defect=True, title=name, explanation="Bad.")]
    for name in QUESTIONS
}


def progress(machine):
    return machine.api().get("/reviews")[0]["progress"]


def test_a_review_keeps_its_limits_leaves_room_for_chat_and_survives_a_killed_server(serve, model):
    machine, script = serve(REFLEXBOX_RUN_LEASE_SECONDS="8"), reviewer(QUESTIONS, TURNS)
    gates, held = {("ask", 0): threading.Event(), ("investigate", 1): threading.Event()}, []

    def gated(request):
        if stage_of(request) == "chat":
            return say("Still here.")
        if gate := gates.get((stage_of(request), request.step)):
            held.append(stage_of(request))
            gate.wait(300)
        return script(request)

    model.play(gated)
    project = machine.project(FILES)
    with machine.spawn(*REVIEW, "--shell", cwd=project) as cli:
        try:
            eventually(lambda: held.count("ask") >= 10, 180)
            with Chat(machine.api()) as chat:
                assert chat.ask("Anyone?")["answer"] == "Still here."
            assert (held.count("ask"), progress(machine)["ask"]["running"]) == (10, 10)
            gates["ask", 0].set()
            eventually(lambda: held.count("investigate") >= 5, 180)
            assert progress(machine)["investigate"] == {"total": 7, "running": 5, "done": 0, "missed": 0}
            os.kill(json.loads((machine.data / "server.json").read_text())["pid"], signal.SIGKILL)
            assert (cli.wait(60), "incomplete" in cli.stderr.read()) == (3, True)
        finally:
            cli.kill()
            for gate in gates.values():
                gate.set()
    done = machine.run("review", "resume", "--json", cwd=project, check=True)
    assert sorted(finding["title"] for finding in json.loads(done.stdout)["findings"]) == list(QUESTIONS)
    asked = Counter((stage_of(r), place_of(r), r.step) for r in model.requests if stage_of(r) != "chat")
    repeated = [(stage, step) for (stage, _, step), count in asked.items() if count > 1]
    assert repeated == [("investigate", 1)] * 5  # only the replies that the kill cut off


def test_a_budget_or_a_refusal_leaves_a_review_incomplete_until_it_is_resumed(laptop, model):
    files = dict(list(FILES.items())[:3])
    project, script = laptop.project(files), reviewer(QUESTIONS, TURNS)
    model.play(lambda request: script(request).but(output_tokens=7000))
    done = laptop.run(*REVIEW, "--budget", "0.2", cwd=project)
    review = json.loads(done.stdout)
    assert (done.returncode, review["state"], review["error"]) == (3, "incomplete", "The budget of $0.2 is used up.")
    assert 0.1 < review["cost_usd"] <= 0.2
    reports = project / ".reflect/sessions" / review["id"] / "reports"
    assert "Missed (screen): m00.py:1-1. The budget" in (reports / "summary.md").read_text()
    sarif = json.loads((reports / "review.sarif").read_text())
    check_sarif(sarif)
    assert not sarif["runs"][0]["invocations"][0]["executionSuccessful"]

    model.play(lambda r: say("No.").but(stop="refusal") if place_of(r) == "m01.py:1" else script(r))
    done = laptop.run("review", "resume", "--budget", "20", cwd=project)
    assert done.returncode == 3
    assert "Missed (investigate): m01.py:1. The model declined to go on.\n" in done.stdout

    model.play(script)
    laptop.run("review", "resume", cwd=project, check=True)
    assert {place_of(request) for request in model.requests} == {"m01.py:1"}
    assert "complete: 0 reproduced, 3 unreproduced" in laptop.run("review", "status", cwd=project).stdout


def test_a_review_stops_when_the_model_cannot_be_used_or_at_ctrl_c(laptop, model):
    model.play(lambda _: fail(401))
    project = laptop.project({f"m{number}.py": "x = 1\n" for number in range(40)})
    done = laptop.run(*REVIEW, cwd=project)
    review = json.loads(done.stdout)
    assert (done.returncode, len(review["missed"]), "rejected the key" in review["error"]) == (3, 40, True)
    assert len(model.requests) < 20

    model.play(lambda _: say("Hm").but(fault="stall"))
    with laptop.spawn("review", "resume", cwd=project) as cli:
        assert "Questions" in cli.stderr.readline()
        assert model.stalled.wait(60)
        cli.send_signal(signal.SIGINT)
        assert "It was cancelled." in cli.communicate(timeout=120)[0]
    assert cli.returncode == 3


def test_with_no_key_a_client_does_the_tasks_and_the_product_does_the_proving(laptop, model):
    project = laptop.project({"a.py": "def half(n):\n    return n // 3\n", "b.py": "def twice(n):\n    return n\n"})
    keyless = {"cwd": project, "env": {"ANTHROPIC_API_KEY": ""}}
    refused = laptop.run(*REVIEW, **keyless)
    assert (refused.returncode, "/reflect" in refused.stderr) == (3, True)
    review = json.loads(laptop.run(*REVIEW, "--shell", "--agent", "auto", check=True, **keyless).stdout)["id"]
    with Chat(laptop.api()) as client:

        def tasks(stage, count=2):
            def listed():
                found = [
                    task for task in client.call("get_review", review=review).data["tasks"] if task["stage"] == stage
                ]
                return len(found) == count and [task["id"] for task in sorted(found, key=lambda task: task["subject"])]

            return eventually(listed)

        for task in tasks("ask"):
            assert f'task="{task}" to submit_questions' in client.call("get_review_task", task=task).text
            with pytest.raises(Problem, match="Line 9 is not in"):
                client.call("submit_questions", task=task, questions=[question(9)])
            client.call("submit_questions", task=task, questions=[question(2)])
        for task in tasks("screen"):
            client.call("submit_screening", task=task, keep=[1])
        checks = ["import a; assert a.half(6) == 3", "import b; assert b.twice(6) == 12"]
        for task, check in zip(tasks("investigate"), checks, strict=True):
            claim = {"task": task, "defect": True, "title": "Wrong", "explanation": "", "expect": "AssertionError"}
            assert client.call("submit_finding", command="true", **claim).text.startswith(
                "UNREPRODUCED: The command pa"
            )
            assert client.call("submit_finding", command=f"python3 -c '{check}'", **claim).text.startswith("REPRODUCED")
        assert eventually(lambda: "is complete: 2 reproduced" in client.call("get_review", review=review).text)

        client.call("fix_findings", review=review)
        first, second = tasks("fix")
        halve = {"path": "a.py", "old_string": "// 3", "new_string": "// 2"}
        wrong = client.call("submit_fix", task=first, summary="", edits=[halve | {"new_string": "// 4"}])
        assert wrong.text.startswith("DROPPED")
        assert client.call("submit_fix", task=first, summary="", edits=[halve]).text.startswith("KEPT")
        double = {"path": "b.py", "old_string": "return n", "new_string": "return 2 * n"}
        spoil = {"path": "a/__init__.py", "old_string": "", "new_string": "def half(n): return 0\n"}
        assert client.call("submit_fix", task=second, summary="", edits=[double, spoil]).text.startswith("KEPT")
        ended = eventually(
            lambda: (r := client.call("get_review", review=review).data["review"])["state"] != "fixing" and r
        )
    assert [finding["fix"]["status"] for finding in ended["findings"]] == ["proven", "dropped"]
    assert "works alone, but not with the other fixes" in ended["findings"][1]["fix"]["reason"]
    assert [file["path"] for file in laptop.api().get(f"/sessions/{ended['session_id']}/changes")["files"]] == ["a.py"]
    assert model.requests == []
