"""The GitHub Action: its files under actionlint, its guard, and its script against a forge of the test's own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.fixing import check_branch, fixer
from tests.support.forges import Forge, git
from tests.support.machine import write_files
from tests.support.needs import need

ACTION = Path(__file__).parents[2] / "action"
STEPS = yaml.safe_load((ACTION / "action.yml").read_text())["runs"]["steps"]


def test_actionlint_passes_the_workflow_and_the_actions_own_steps(tmp_path):
    """It reads a composite action's inputs but not its steps, so those also go into a workflow."""
    shutil.copytree(ACTION, tmp_path / "action")
    inputs = {name: {"type": "string"} for name in yaml.safe_load((ACTION / "action.yml").read_text())["inputs"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": STEPS}}}
    using = (ACTION / "workflow.yml").read_text().replace("OWNER/reflexbox/action@COMMIT", "./action")
    git(tmp_path, "init")

    def lint(text):
        write_files(tmp_path / ".github/workflows", {"using.yml": text, "steps.yml": yaml.safe_dump(steps)})
        return subprocess.run([need("actionlint")], cwd=tmp_path, capture_output=True, text=True)

    assert ((done := lint(using)).returncode, done.stdout) == (0, "")
    assert 'input "budgit" is not defined' in lint(using.replace("budget:", "budgit:")).stdout


def test_nothing_comes_before_the_guard_and_no_script_has_text_pasted_in():
    guard, *rest = STEPS
    assert "guard.py" in guard["run"]
    assert {step["if"] for step in rest} == {"steps.guard.outputs.trusted == 'true'"}
    assert not any("${{" in step.get("run", "") for step in STEPS)


@pytest.mark.parametrize(
    ("name", "differs", "trusted"),
    [
        ("workflow_run", {}, True),
        ("workflow_run", {"event": "pull_request"}, True),
        ("workflow_run", {"event": "pull_request", "head_repository": {"id": 2}}, False),
        ("workflow_run", {"event": "pull_request", "head_repository": None}, False),
        ("workflow_run", {"event": "pull_request_target"}, False),
        ("workflow_run", {"event": "issue_comment"}, False),
        ("workflow_run", {"conclusion": "success"}, False),
        ("workflow_run", {"head_branch": "reflexbox/ci/trunk"}, False),
        ("pull_request_target", {}, False),
    ],
)
def test_only_a_failed_run_of_the_repositorys_own_code_is_trusted(tmp_path, name, differs, trusted):
    run = {"event": "push", "conclusion": "failure", "head_branch": "trunk", "head_repository": {"id": 1}} | differs
    write_files(tmp_path, {"event": json.dumps({"repository": {"id": 1}, "workflow_run": run}), "out": ""})
    env = {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": tmp_path / "event", "GITHUB_OUTPUT": tmp_path / "out"}
    subprocess.run([sys.executable, ACTION / "guard.py"], env=env, check=True)
    assert (tmp_path / "out").read_text() == ("trusted=true\n" if trusted else "")


def test_a_failed_run_becomes_one_pull_request(laptop, model, shop, tmp_path_factory):
    need("gh")
    model.play(fixer())
    with Forge("gh", folder := tmp_path_factory.mktemp("forge")) as forge:
        forge.host(shop)
        forge.log = subprocess.run([sys.executable, "-B", "app.py"], cwd=shop, capture_output=True).stderr
        env = laptop.env | forge.env | {"PATH": f"{Path(sys.executable).parent}:{laptop.env['PATH']}"}
        env |= {"RUNNER_TEMP": folder, "GITHUB_OUTPUT": folder / "out", "GITHUB_REPOSITORY": "acme/shop", "RUN": "7"}
        env |= {"BRANCH": "trunk", "COMMIT": git(shop, "rev-parse", "HEAD").strip()}
        env |= {"BUDGET": "5", "ATTEMPTS": "1", "FOLDER": "."}
        first, again = (
            subprocess.run(["bash", ACTION / "fix.sh"], cwd=shop, env=env, capture_output=True, text=True)
            for _ in range(2)
        )
    assert first.returncode == 0, first.stdout + first.stderr
    assert (folder / "out").read_text() == f"state=proven\nurl={forge.address}\n"
    assert "earlier fix is still there" in again.stdout
    [request] = forge.requests
    assert "at shop/prices.py:5 discount" in request["body"]
    check_branch(shop, request["head"])
