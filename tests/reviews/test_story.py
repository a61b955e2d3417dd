"""One project from review to applied fix, in real sandboxes."""

import json

from tests.support.model import call
from tests.support.needs import need
from tests.support.reviewing import question, reviewer, stage_of
from tests.support.sarif import check_sarif

PROJECT = {
    "pricing.py": """
        def total(prices, percent):
            return sum(prices) * (1 - percent)


        def average(prices):
            return sum(prices) / len(prices)


        def cheapest(prices):
            return min(prices) if prices else None


        def label(price):
            return f"{price:.2f}"
    """,
    "test_pricing.py": """
        import unittest

        import pricing


        class Pricing(unittest.TestCase):
            def test_average(self):
                self.assertEqual(pricing.average([2, 4]), 3)
    """,
    "old invoice é.rb": "def tax(sum)\n  sum * 19\nend\n",
}
QUESTIONS = {
    "pricing.py": [question(2), question(6, severity="medium"), question(10), question(14), question(1, "Style?")],
    "old invoice é.rb": [question(2, severity="critical")],
}
MEET = "touch {0}.mine; ls *.mine"


def defect(title, **more):
    return call("submit_finding", defect=True, title=title, explanation="See [the] {line} <b>.", **more)


def edit(path, old, new):
    return call("edit_file", path=path, old_string=old, new_string=new)


TURNS = {
    "pricing.py:2": [
        call("write_file", path="repro.py", content="import pricing\nassert pricing.total([100], 10) == 90\n")
        + call("exec_shell", command=MEET.format("total")),
        defect("Percent", command="python repro.py", expect="AssertionError", keep=["repro.py"]),
    ],
    "pricing.py:6": [
        call("exec_shell", command=MEET.format("average")),
        defect("Empty", command="python empty.py", expect="KeyError", files={"empty.py": "import pricing\n"}),
        defect(
            "Empty",
            command="python empty.py",
            expect="ZeroDivisionError",
            files={"empty.py": "import pricing\npricing.average([])\n"},
        ),
    ],
    "pricing.py:10": [call("submit_finding", defect=False, title="No prices", explanation="It is guarded.")],
    "pricing.py:14": [
        defect("Planted", command="python pricing.py", expect="planted", files={"pricing.py": "exit('planted')"}),
        defect("Planted", command="echo \"exit('planted')\" >> pricing.py; python pricing.py", expect="planted"),
    ],
    "old invoice é.rb:2": [defect("Tax", command="false", expect="x")],
    "fix Percent": [edit("pricing.py", "1 - percent", "1 - percent / 100"), call("submit_fix", summary="Divide.")],
    "fix Empty": [
        call("write_file", path="empty.py", content="") + edit("pricing.py", "def average", "# Safe.\ndef average"),
        call("submit_fix", summary="Silence the reproduction."),
        edit("pricing.py", "sum(prices) / len(prices)", "0") + edit("test_pricing.py", ", 3)", ", 0)"),
        call("submit_fix", summary="Break it, and its test."),
    ],
    "fix Planted": [call("submit_fix", summary="Nothing.")],
    "fix Tax": [edit("old invoice é.rb", "* 19", "* 0.19"), call("submit_fix", summary="A rate.")],
}


def told(model, stage):
    """The results of all tool calls in a stage."""
    return [request.last for request in model.requests if stage_of(request) == stage and request.results]


def test_findings_are_reproduced_or_refuted_and_only_true_fixes_reach_the_project(laptop, model):
    need("docker")
    model.play(reviewer(QUESTIONS, TURNS))
    project = laptop.project(PROJECT)
    done = laptop.run("review", "--all", "--shell", "--fail-on", "high", "--json", cwd=project)
    assert done.returncode == 1, done.stderr
    review = json.loads(done.stdout)
    found = {finding["title"]: finding for finding in review["findings"]}
    assert [(title, finding["label"]) for title, finding in found.items()] == [
        ("Tax", "unreproduced"),
        ("Percent", "reproduced"),
        ("Planted", "unreproduced"),
        ("Empty", "reproduced"),
        ("No prices", "refuted"),
    ], told(model, "investigate")
    assert "no image for ruby" in found["Tax"]["reason"]
    assert "changed the project's own pricing.py" in found["Planted"]["reason"]
    assert any("may only add files" in text for text in told(model, "investigate"))
    assert sorted(text.count(".mine") for text in told(model, "investigate") if ".mine" in text) == [1, 1]
    assert {(stage_of(request), request["model"]) for request in model.requests} == {
        ("ask", "claude-sonnet-5-6"),
        ("screen", "claude-sonnet-5-6"),
        ("investigate", "claude-opus-5-5"),
    }
    api = laptop.api()
    transcript = api.get(f"/conversations/{found['Percent']['conversation_id']}")
    assert 0 < transcript["exchanges"][0]["run"]["cost_usd"] < review["cost_usd"]

    folder = project / ".reflect/sessions" / review["id"]
    assert json.loads((folder / "manifest.json").read_text())["state"] == "complete"
    assert json.loads((folder / "project-profile.json").read_text())["languages"] == ["python", "ruby"]
    asked = json.loads((folder / "questions/pricing.py.json").read_text())
    assert [item["kept"] for item in asked] == [True] * 4 + [False]
    assert len(list(folder.glob("analyses/*.json"))) == 5
    assert found["Percent"]["id"] in (folder / "reports/summary.md").read_text()
    assert "$ python repro.py" in (folder / "reports/pricing.py.md").read_text()
    sarif = json.loads((folder / "reports/review.sarif").read_text())
    check_sarif(sarif)
    assert len(sarif["runs"][0]["results"]) == 4

    source = project / "pricing.py"
    source.write_text(source.read_text() + "\n\nMINE = 1\n")
    done = laptop.run("review", "fix", "--auto", "--apply", "--rounds", "2", cwd=project)
    assert done.returncode == 1, (done.stdout, done.stderr, told(model, "fix"))
    fixes = {item["title"]: item["fix"] for item in api.get(f"/reviews/{review['id']}")["findings"] if item["fix"]}
    statuses = {title: fix["status"] for title, fix in fixes.items()}
    assert statuses == {"Percent": "proven", "Tax": "unproven", "Empty": "dropped", "Planted": "dropped"}, fixes
    assert any("still fails" in text and "ZeroDivisionError" in text for text in told(model, "fix"))
    assert "tests get worse: test_average" in fixes["Empty"]["reason"]
    assert "tests still pass" in fixes["Percent"]["reason"]
    assert all(text in source.read_text() for text in ("percent / 100", "/ len(prices)", "MINE"))
    assert "0.19" in (project / "old invoice é.rb").read_text()
    assert {path.name for path in project.iterdir()} == {*PROJECT, ".reflect"}

    assert laptop.run("review", "replay", found["Percent"]["id"], cwd=project).returncode == 0
    replayed = laptop.run("review", "replay", found["Percent"]["id"], "--as-reviewed", cwd=project)
    assert (replayed.returncode, "AssertionError" in replayed.stdout) == (1, True)
    laptop.run("review", "clean", cwd=project, check=True)
    assert not folder.exists()
    assert review["session_id"] not in [session["id"] for session in api.get("/sessions")]
