import ast
from pathlib import Path

import reflexbox
from reflexbox.plan.versions import OLDEST


def test_what_every_python_process_runs_is_in_the_syntax_of_the_oldest_that_a_plan_chooses():
    source = Path(reflexbox.__file__).parent / "sandbox/probes/python/sitecustomize.py"
    oldest = tuple(map(int, OLDEST["python"].split(".")))
    assert ast.parse(source.read_text(), feature_version=oldest).body
