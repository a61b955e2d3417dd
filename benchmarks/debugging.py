"""How many known bugs the agent fixes from a symptom: `python -m benchmarks.debugging [FOLDER]`. It needs a key.

A bug is fixed when its `check`, which the agent never sees, fails before the run's changes and passes after them.
"""

import json
import sys

from benchmarks.known_bugs import score


def attempt(machine, project, bug, budget):
    session = machine.start(project, "--write", "--shell", "--debug", bug["entry"])
    done = machine.run("ask", "--json", session.id, f"{bug['symptom']} Find the cause and fix it.", cwd=project)
    if not done.stdout:
        sys.exit(done.stderr)
    run, proof = json.loads(done.stdout), session.call("prove_fix", command=bug["check"]).data
    session.remove()
    if proof["verdict"] == "NOT REPRODUCED":
        sys.exit(f"The check does not show its bug: {bug['check']}. {proof['reason']}")
    return {
        "fixed": proof["verdict"] == "PROVEN",
        "cut short": run["state"] != "done",
        "turns": run["turns"],
        "dollars": run["cost_usd"],
    }


if __name__ == "__main__":
    score(__doc__, attempt)
