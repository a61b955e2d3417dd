"""How often one `diagnose` has the true line among its first three: `python -m benchmarks.diagnosis [NAME...]`.

It needs Docker and no model. The aim is 90%, in replies of at most 2,500 bytes.
"""

import argparse
import shutil
import tempfile
import time
import tomllib
from contextlib import closing
from pathlib import Path

from tests.support.machine import Machine

BUGS = Path(__file__).parent / "bugs"
FIRST = 3
MOST_BYTES = 2500


def attempt(machine, label):
    """The rank of the first suspect that is on the bug's lines, if any, and the reply."""
    bug = tomllib.loads(label.read_text("utf-8-sig"))
    project = shutil.copytree(label.with_name("project"), machine.home / label.parent.name)
    session = machine.start(project, "--shell", *bug.get("flags", []), bug["entry"])
    try:
        if port := bug.get("port"):
            session.call("wait_for", port=port, timeout=300_000)
        if provoke := bug.get("provoke"):
            session.call("exec_shell", command=provoke)
        reply = session.call("diagnose", **bug["diagnose"])
    finally:
        session.remove()
    first, last = bug["lines"]
    suspects = enumerate(reply.data["suspects"], 1)
    return next(
        (rank for rank, at in suspects if at["file"] == bug["file"] and first <= at["line"] <= last), None
    ), reply


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the names of the bugs to try")
    parser.add_argument("--folder", type=Path, default=BUGS)
    parser.add_argument("--show", action="store_true", help="print each reply")
    options = parser.parse_args()
    found = {}
    with tempfile.TemporaryDirectory() as folder, closing(Machine(folder)) as machine:
        for label in sorted(options.folder.glob("*/bug.toml")):
            bug, name, began = tomllib.loads(label.read_text("utf-8-sig")), label.parent.name, time.monotonic()
            if "diagnose" in bug and any(part in name for part in options.names or [""]):
                rank, reply = attempt(machine, label)
                size = len(reply.text.encode())
                group = "held out" if bug.get("held_out") else "used in development"
                found.setdefault(group, []).append(bool(rank and rank <= FIRST and size <= MOST_BYTES))
                print(
                    f"{name:32} rank {rank or '-'}  {size:5} bytes  {time.monotonic() - began:3.0f} s  {group}",
                    flush=True,
                )
                if options.show:
                    print(f"{reply.text}\n", flush=True)
    for group, hits in found.items():
        print(f"{group.capitalize()}: {sum(hits)} of {len(hits)}")


if __name__ == "__main__":
    main()
