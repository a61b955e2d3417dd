"""Claude Code's PreToolUse hook. Whatever goes wrong here, the command goes ahead."""

import json
import sys

from reflexbox.sandbox.guard.verdicts import judge
from reflexbox.toolkit import records


def main() -> None:
    try:
        event = json.load(sys.stdin.buffer)
        if event.get("tool_name", "Bash") != "Bash":
            return
        verdict = judge(event["tool_input"]["command"], records.chosen_actions())
    except Exception as error:
        print(f"reflexbox: the guard let this pass unread: {error!r}", file=sys.stderr)
        return
    records.count(verdict["decision"], verdict.get("tool"), verdict.get("on_path"))
    if verdict["decision"] == "block":
        answer = {"permissionDecision": "deny", "permissionDecisionReason": verdict["message"]}
    elif verdict["decision"] == "advise":
        answer = {"additionalContext": verdict["message"]}  # "allow" would skip the user's own permission prompt
    else:
        return
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}))
