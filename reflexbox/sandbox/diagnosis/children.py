"""What a process ran belongs to the test that started it, as when a test runs the project's command."""

from reflexbox.sandbox.diagnosis.sight import Sight


def adopt(sight: Sight) -> None:
    """Joins each run that is a `part` to its test's. A crash in a process of a test that passed was meant."""
    parts = [run for run in sight.runs if run.get("part")]
    sight.runs = [run for run in sight.runs if not run.get("part")]
    tests = {run.get("test"): run for run in sorted(sight.runs, key=lambda run: bool(run.get("failed")))}
    owners = {}
    for part in parts:
        if whole := tests.get(part["test"]):
            owners[part["pid"]] = whole
            for file, lines in part["lines"].items():
                whole["lines"][file] = list(dict.fromkeys([*whole["lines"].get(file, ()), *lines]))
        else:  # its test never ended
            sight.runs.append(part | {"test": ""})
    others = {pid: whole for pid, whole in owners.items() if pid != whole["pid"]}  # less worker threads
    for each in sight.swallowed:
        each["pid"] = others.get(each["pid"], each)["pid"]
    passed = {pid for pid, whole in others.items() if not whole.get("failed")}
    sight.failures = [each for each in sight.failures if each.get("pid") not in passed]
