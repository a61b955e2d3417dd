"""The scores count what they say they do. The model is scripted, so these are no scores."""

import shutil
import tomllib
from pathlib import Path

import pytest

from benchmarks import debugging, review
from tests.support.model import call, say
from tests.support.reviewing import question, reviewer

BUG = Path(review.__file__).with_name("bugs") / "paging"


@pytest.mark.slow
def test_a_hit_a_false_alarm_and_a_fix_are_each_counted(laptop, model, monkeypatch):
    monkeypatch.setitem(laptop.env, "REFLEXBOX_RUNTIME", "local")
    bug = tomllib.loads((BUG / "bug.toml").read_text())
    project = shutil.copytree(BUG / "project", laptop.home / "paging")
    turns = {
        f"app.py:{line}": [call("submit_finding", defect=True, title=title, explanation="")]
        for line, title in [(2, "Short"), (11, "Noise")]
    }
    model.play(reviewer({"app.py": [question(2), question(11)]}, turns))
    counts = review.attempt(laptop, project, bug, 5)
    assert [counts[name] for name in ("found", "reproduced", "other findings", "incomplete")] == [True, False, 1, False]

    ceiling = call("edit_file", path="app.py", old_string="len(items) // size", new_string="-(-len(items) // size)")
    model.play([ceiling, say("Fixed.")])
    assert debugging.attempt(laptop, project, bug, 5)["fixed"]
