"""The lines that Go's tests ran. One run's coverage is of all its tests, so those that fail are run again apart."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.processes import capture

MOST_APART = 3
COMMAND = re.compile(r"\bgo (test|run)\b")
FAILED = re.compile(r"^ *--- FAIL: (\S+).*\n(?: +(\S+_test\.go):(\d+): (.*))?", re.MULTILINE)
BLOCK = re.compile(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ [1-9]", re.MULTILINE)
UNSEEN = "Go's locals at a failure, which a breakpoint gives, and errors that were returned and dropped."


def with_flags(env: dict[str, str], *flags: str) -> dict[str, str]:
    return env | {"GOFLAGS": " ".join([env.get("GOFLAGS", ""), *map(shlex.quote, flags)]).strip()}


def covering(env: dict[str, str], folder: Path, *flags: str) -> dict[str, str]:
    """`go test` writes a profile, and `go run` a folder of counters."""
    return with_flags(env, "-coverpkg=./...", f"-coverprofile={folder}/profile", *flags) | {"GOCOVERDIR": str(folder)}


def failures(output: str, root: Path) -> list[Json]:
    return [
        {
            "origin": "test",
            "thread": test,
            "error": {"message": said, "frames": [{"file": str(next(root.rglob(file), file)), "line": int(line)}]},
        }
        for test, file, line, said in FAILED.findall(output)[:10]
        if file
    ]


def reruns(output: str) -> Iterator[tuple[str, str, bool]]:
    """A flag for each further run, what it is called, and whether it fails."""
    names = list(dict.fromkeys(found[0] for found in FAILED.findall(output)))
    leaves = [name for name in names if not any(other.startswith(f"{name}/") for other in names)]
    patterns = ["/".join(f"^{re.escape(part)}$" for part in name.split("/")) for name in leaves]
    for name, pattern in zip(leaves[:MOST_APART], patterns, strict=False):
        yield f"-run={pattern}", name, True
    if patterns:
        yield f"-skip={'|'.join(patterns)}", "the tests that pass", False


def modules(root: Path) -> dict[str, Path]:
    texts = {path.parent: path.read_text(errors="replace") for path in root.rglob("go.mod")}
    return {name: folder for folder, text in texts.items() for name in re.findall(r'module\s+"?([^\s"]+)', text)[:1]}


async def lines(folder: Path, root: Path, env: dict[str, str]) -> dict[str, list[int]]:
    """A profile names a file by its package."""
    profile, found = folder / "profile", dict[str, list[int]]()
    with suppress(Problem, OSError):
        if not profile.exists():
            await capture(
                ["go", "tool", "covdata", "textfmt", f"-i={folder}", f"-o={profile}"], cwd=root, env=env, seconds=120
            )
        folders = modules(root)
        for file, first, last in BLOCK.findall(profile.read_text()):
            module = max((name for name in folders if file.startswith(f"{name}/")), key=len, default=None)
            path = str(folders[module] / file.removeprefix(f"{module}/")) if module else file
            # A block starts at the brace that ends its `if`, which the other way ran too.
            found.setdefault(path, []).extend(range(min(int(first) + 1, int(last)), int(last) + 1))
    return found
