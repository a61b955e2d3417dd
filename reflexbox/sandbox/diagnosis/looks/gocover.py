"""What `go test` says of its tests, and the lines that Go's coverage counted."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import Place, Project
from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.processes import capture

READABLE = ("-ldflags=-s=0 -w=0", "-gcflags=-dwarf=true")
"""`go run` and `go test` would leave out what Delve reads."""
FLAGS = (*READABLE, "-count=1")
"""A test that has passed before would not run at all."""
ONLY_RUNS = re.compile(r"(?s)(?!.*\bgo (build|install)\b|.* -c\b).*\bgo (test|run)\b")
"""A command that leaves no program behind, which would go on counting."""
FAILED = re.compile(r"--- FAIL: (\S+)")
ENTRY = re.compile(r"^(?P<indent> +)(\S+\.go):(\d+): ?(.*(?:\n(?P=indent)[ \t].*){0,20})", re.MULTILINE)
SAID = re.compile(rf"(?:--- FAIL:|=== (?:RUN|CONT|NAME)) +(\S+).*\n{ENTRY.pattern}", re.MULTILINE)
"""What a test logs first. With `-v` that comes before it is said to have failed."""
EXAMPLE = re.compile(r"(?s)--- FAIL: (Example\w*) [^\n]*\ngot:\n(.*?)\n*want[^\n]*:\n(.*?)\n+(?=FAIL|---|===|$)")
TESTIFY = re.compile(r"\s*Error Trace:(?s:.*?)\sError:")
BLOCK = re.compile(r"^(.+):(\d+)\.(\d+),(\d+)\.\d+ \d+ [1-9]", re.MULTILINE)


def with_flags(env: dict[str, str], *flags: str) -> dict[str, str]:
    return env | {"GOFLAGS": " ".join([env.get("GOFLAGS", ""), *map(shlex.quote, flags)]).strip()}


def covering(env: dict[str, str], folder: Path) -> dict[str, str]:
    """`go test` writes a profile, and `go run` a folder of counters."""
    flags = "-coverpkg=./...", "-covermode=atomic", f"-coverprofile={folder}/profile"
    return with_flags(env, *flags) | {"GOCOVERDIR": str(folder)}


def failures(output: str, root: Path) -> list[Json]:
    """Each with all that tests have `logged`, since its first words may not be why it failed."""
    failed = set(FAILED.findall(output))
    logged = [_entry(*each) for _, *each in ENTRY.findall(output)]
    first: dict[str, tuple[str, str, str]] = {}
    for test, _, file, line, said in SAID.findall(output):
        if test in failed and len(first) < 10:
            first.setdefault(test, (file, line, TESTIFY.sub("", said, count=1).strip()))
    return [
        {
            "origin": "test",
            "thread": test,
            "logged": logged,
            "error": {"message": said, "frames": [{"file": str(next(root.rglob(file), file)), "line": int(line)}]},
        }
        for test, (file, line, said) in first.items()
    ] + list(_examples(output, root))


def last_entry(log: str) -> tuple[str, str]:
    """Of one test's log: its place and its words."""
    return _entry(*entries[-1][1:]) if (entries := ENTRY.findall(log)) else ("", "")


def _entry(file: str, line: str, said: str) -> tuple[str, str]:
    return f"{file}:{line}", " ".join(TESTIFY.sub("", said, count=1).split())


def _examples(output: str, root: Path) -> Iterator[Json]:
    """Those whose output was not as their comment says."""
    failed = EXAMPLE.findall(output)[:3]
    texts = [(path, path.read_text(errors="replace")) for path in root.rglob("*_test.go")] if failed else []
    for name, got, want in failed:
        starts = ((path, text.partition(f"\nfunc {name}(")) for path, text in texts)
        frames = [{"file": str(path), "line": before.count("\n") + 2} for path, (before, found, _) in starts if found]
        error = {"message": f"output {got[:200]!r}, not {want[:200]!r}", "frames": frames[:1]}
        yield {"origin": "test", "thread": name, "error": error}


def failed_tests(output: str) -> list[str]:
    """A test whose subtest failed is known by that."""
    names = list(dict.fromkeys(FAILED.findall(output)))
    return [name for name in names if not any(other.startswith(f"{name}/") for other in names)]


def pattern(test: str) -> str:
    return "/".join(f"^{re.escape(part)}$" for part in test.split("/"))


def modules(root: Path) -> dict[str, Path]:
    texts = {path.parent: path.read_text(errors="replace") for path in root.rglob("go.mod")}
    return {name: folder for folder, text in texts.items() for name in re.findall(r'module\s+"?([^\s"]+)', text)[:1]}


def path_of(file: str, folders: dict[str, Path]) -> str:
    """Coverage names a file by its package. `folders` are those of the `modules`."""
    module = max((name for name in folders if file.startswith(f"{name}/")), key=len, default=None)
    return str(folders[module] / file.removeprefix(f"{module}/")) if module else file


def lines_of(start: Place, column: int, last: int, project: Project) -> list[int]:
    """Of a block, less the lines of its own braces, which it shares with the test before and the branch after."""
    file, first = start
    opens, closes = project.text(start).encode()[column - 1 :].startswith(b"{"), project.text((file, last)).strip()
    inside = range(first + opens, last + (not closes.startswith("}"))) if first < last else [first]
    return [line for line in inside if not source.NO_STATEMENT.match(project.text((file, line)))]


async def lines(folder: Path, project: Project, env: dict[str, str]) -> dict[str, list[int]]:
    profile, root, found = folder / "profile", project.root, dict[str, list[int]]()
    with suppress(Problem, OSError):
        if not profile.exists():
            await capture(
                ["go", "tool", "covdata", "textfmt", f"-i={folder}", f"-o={profile}"], cwd=root, env=env, seconds=120
            )
        folders = modules(root)
        for file, first, column, last in BLOCK.findall(profile.read_text()):
            if name := project.name(path_of(file, folders)):
                found.setdefault(name, []).extend(lines_of((name, int(first)), int(column), int(last), project))
    return found
