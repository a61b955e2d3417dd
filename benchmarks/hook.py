"""The guard's hook as a whole process, beside a bare Python start: `python benchmarks/hook.py`."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 40
HOOK = [sys.executable, "-P", "-m", "reflexbox", "toolkit", "hook"]
CASES = {
    "bare Python": ([sys.executable, "-c", "pass"], ""),
    "no text tool": (HOOK, "make test"),
    "parsed, allowed": (HOOK, "grep error app.log | sort | uniq -c"),
    "blocked": (HOOK, "cat package.json | grep version"),
}


def main() -> None:
    seconds: dict[str, list[float]] = {name: [] for name in CASES}
    with tempfile.TemporaryDirectory() as home:
        Path(home, "jq").touch(0o755)
        for _ in range(ROUNDS):
            for name, (argv, command) in CASES.items():
                event = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}}).encode()
                started = time.perf_counter()
                said = subprocess.check_output(argv, input=event, env={"HOME": home, "PATH": home})
                seconds[name].append(time.perf_counter() - started)
                assert (b"deny" in said) == (name == "blocked")
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"{name:<18}{median * 1000:6.1f} ms {median / medians['bare Python']:5.1f}x")


if __name__ == "__main__":
    main()
