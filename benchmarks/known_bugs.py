"""What the two scores share: a folder of bugs, and a Reflexbox of their own that uses your key."""

import argparse
import os
import shutil
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

from tests.support.machine import Machine

PASSED_ON = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL",
    "REFLEXBOX_MODEL",
    "REFLEXBOX_REVIEW_MODEL",
    "REFLEXBOX_RUNTIME",
)


def score(description, attempt):
    """Print what `attempt(machine, project, bug, budget)` counts for each bug, and the totals."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "bugs")
    parser.add_argument("--budget", type=float, default=3, help="US dollars for each bug (3)")
    options = parser.parse_args()
    labels = sorted(options.folder.glob("*/bug.toml"))
    if not (labels := [label for label in labels if "diagnose" not in tomllib.loads(label.read_text("utf-8-sig"))]):
        parser.error(f"{options.folder} has no */bug.toml, but for those of benchmarks.diagnosis")
    if not os.environ.get("ANTHROPIC_API_KEY"):
        parser.error("this calls the real model, so it needs ANTHROPIC_API_KEY")
    env = {"ANTHROPIC_BASE_URL": "", "REFLEXBOX_MAX_RUN_USD": str(options.budget)}
    env |= {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    rows = []
    with tempfile.TemporaryDirectory() as folder, closing(Machine(folder, **env)) as machine:
        machine.seconds = None
        for label in labels:
            project = shutil.copytree(label.with_name("project"), machine.home / f"project-{len(rows)}")
            rows.append(attempt(machine, project, tomllib.loads(label.read_text("utf-8-sig")), options.budget))
            print(_line(label.parent.name, rows[-1]), flush=True)
    print(_line(f"Total of {len(rows)}", {name: sum(row[name] for row in rows) for name in rows[0]}))


def _line(title, counts):
    return f"{title}: " + ", ".join(f"{name} {value:.4g}" for name, value in counts.items())
