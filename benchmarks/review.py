"""How many known bugs a review finds and reproduces: `python -m benchmarks.review [FOLDER]`. It needs a key.

A bug is found when a finding that stands is on its lines. Other findings are false alarms, or bugs with no label.
"""

import json
import sys

from benchmarks.known_bugs import score


def attempt(machine, project, bug, budget):
    done = machine.run("review", "--all", "--shell", "--json", "--budget", budget, cwd=project)
    if not done.stdout:
        sys.exit(done.stderr)
    review, (first, last) = json.loads(done.stdout), bug["lines"]
    standing = [finding for finding in review["findings"] if finding["label"] != "refuted"]
    hits = [finding for finding in standing if finding["file"] == bug["file"] and first <= finding["line"] <= last]
    return {
        "found": bool(hits),
        "reproduced": any(finding["label"] == "reproduced" for finding in hits),
        "other findings": len(standing) - len(hits),
        "incomplete": review["state"] != "complete",
        "dollars": review["cost_usd"],
    }


if __name__ == "__main__":
    score(__doc__, attempt)
