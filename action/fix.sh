#!/bin/bash
# Runs in the checkout of the branch that failed. action.yml has the variables.
set -euo pipefail

ours="reflexbox/ci/$BRANCH"
if [ "$(git rev-parse HEAD)" != "$COMMIT" ]; then
    echo "::notice::The run is passed over: its branch has moved on."
    exit
fi
if [ -n "$(git ls-remote "$(git remote get-url --push origin)" "refs/heads/$ours")" ]; then
    echo "::notice::The run is passed over: the branch of an earlier fix is still there."
    exit
fi

gh run view "$RUN" --repo "$GITHUB_REPOSITORY" --log-failed | tail -c 2M >"$RUNNER_TEMP/report.log"

git config user.name "github-actions[bot]"
git config user.email "41898282+github-actions[bot]@users.noreply.github.com"

# A report's or a model's words must not be taken for the runner's commands.
resume=$(python3 -I -c 'import secrets; print(secrets.token_hex())')
exec 2>&1
echo "::stop-commands::$resume"
status=0
reflexbox fix "$RUNNER_TEMP/report.log" --root "$FOLDER" --budget "$BUDGET" --attempts "$ATTEMPTS" \
    --branch "$ours" --pr --json >"$RUNNER_TEMP/fix.json" || status=$?
echo "::$resume::"

if [ -s "$RUNNER_TEMP/fix.json" ]; then
    python3 -I -c '
import json, sys
fix = json.load(sys.stdin)
print("state", fix["state"], sep="=")
print("url", (fix["delivered"] or {}).get("url", ""), sep="=")
' <"$RUNNER_TEMP/fix.json" | tee -a "$GITHUB_OUTPUT"
fi
# An honest "not reproduced" is no failure of this job.
exit $((status > 1))
