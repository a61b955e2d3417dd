"""Decides whether a run may be fixed. The job has the repository's secrets, so this comes before any checkout."""

import json
import os
from pathlib import Path
from typing import Any

OWN_EVENTS = ("push", "pull_request", "schedule", "workflow_dispatch")
"""After any other, such as pull_request_target or issue_comment, a run on our own branch may have run a fork's code."""


def objection(name: str, event: dict[str, Any]) -> str | None:
    if name != "workflow_run":
        return "this action is only for the workflow_run event"
    run = event["workflow_run"]
    if (run.get("head_repository") or {}).get("id") != event["repository"]["id"]:
        return "its code is from a fork"
    if run["event"] not in OWN_EVENTS:
        return f"it was not started by one of {', '.join(OWN_EVENTS)}"
    if run["conclusion"] != "failure":
        return "it did not fail"
    if not run["head_branch"] or run["head_branch"].startswith("reflexbox/"):
        return "it has no branch, or is on one of Reflexbox's own"
    return None


if __name__ == "__main__":
    if why := objection(
        os.environ["GITHUB_EVENT_NAME"], json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    ):
        print(f"::notice::The run is passed over: {why}.")
    else:
        with open(os.environ["GITHUB_OUTPUT"], "a") as outputs:
            print("trusted=true", file=outputs)
