"""The programs that `go` and `cargo` start, noted as a command runs so that they can be run again."""

import os
import platform
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from reflexbox.sandbox.diagnosis.looks import gocover
from reflexbox.sandbox.diagnosis.project import Project, where
from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.processes import MARK, capture

COMMAND = re.compile(r"\b(go|cargo)( [-+]\S+)* (test|run)\b|\bcargo [tr]\b")
RUST_FAILED = re.compile(
    r"^(?:---- (\S+) stdout ----|test (\S+) \.\.\. FAILED|thread '(?!main')(\S+)'.* has overflowed its stack"
    r"|failures:((?:\n    \S+)+))$",
    re.MULTILINE,
)
GO_TEST = r"^((?:Test|Fuzz|Example)\w*)$"
SECONDS = 60
UNOPTIMISED = ("-gcflags=-N -l -dwarf=true", "-gcflags=./...=-N -l -dwarf=true")
KEEPER = """
language=$1 is_doctest=; shift
{check}; status=$?
[ "${{1##*/}}" = rust_out ] && is_doctest=1
if [ $status != 0 ] || [ -z "$is_doctest" -a "$(ls -d {folder}/kept.* 2>/dev/null | wc -l)" -lt 8 ]; then
    kept=$(mktemp -d {folder}/kept.XXXXXX) program=$(realpath "$1"); shift
    if [ $language = go -o -n "$is_doctest" ]; then cp "$program" "$kept/program"; program=$kept/program; fi
    env -0 >"$kept/env"
    printf '%s\\0' $language $status "$PWD" "$program" "$@" >"$kept/words"
fi
exit $status
"""
"""`go` and `cargo` start each program through this. It notes those that fail, and the first few that pass."""
HAS_TEST = """! (grep -qaF -- {0} "$1" && ([ $language = go ] || "$1" --list --exact {0} | grep -q ': test$'))"""


def keeping(env: dict[str, str], folder: Path, only: str = "") -> dict[str, str]:
    """With `only`, no test is run, and a program counts as failed if it has a test of that name."""
    check = HAS_TEST.format(shlex.quote(only.partition("/")[0])) if only else '"$@"'
    (script := folder / "keep").write_text(KEEPER.format(check=check, folder=shlex.quote(str(folder))))
    env = gocover.with_flags(env if only else gocover.covering(env, folder), *UNOPTIMISED, f"-exec=bash {script} go")
    return env | {f"CARGO_TARGET_{platform.machine().upper()}_UNKNOWN_LINUX_GNU_RUNNER": f"bash {script} rust"}


def failed_tests(output: str) -> list[str]:
    names = (name for found in RUST_FAILED.findall(output) for name in "".join(found).split())
    return gocover.failed_tests(output) + list(dict.fromkeys(names))


@dataclass
class Program:
    language: str
    failed: bool
    cwd: Path
    argv: list[str]
    env: dict[str, str]

    @classmethod
    def kept_in(cls, folder: Path) -> "Program":
        words, pairs = (os.fsdecode((folder / name).read_bytes()).split("\0")[:-1] for name in ("words", "env"))
        env = {name: value for name, _, value in (pair.partition("=") for pair in pairs) if name != MARK}
        argv = [word for word in words[3:] if not word.startswith(("-test.gocoverdir", "-test.testlogfile"))]
        return cls(words[0], words[1] != "0", Path(words[2]), argv, env)

    @property
    def has_tests(self) -> bool:
        return "-test.paniconexit0" in self.argv or Path(self.argv[0]).parent.name == "deps"

    async def tests(self) -> list[str]:
        """Those that the command chose."""
        if self.language == "rust":
            return await self._listed("--list", r"^(\S+): test$")
        flags = dict(word.split("=", 1) for word in self.argv if word.startswith(("-test.run=", "-test.skip=")))
        chosen = await self._listed(f"-test.list={flags.get('-test.run', '').partition('/')[0] or '.'}", GO_TEST)
        skip = flags.get("-test.skip", "")
        skipped = await self._listed(f"-test.list={skip}", GO_TEST) if skip and "/" not in skip else []
        return [name for name in chosen if name not in skipped]

    async def fatal_test(self) -> list[str]:
        """The one of Rust's that ends the whole program. Tests that take turns are named before they run."""
        argv = [word for word in self.argv if word not in ("-q", "--quiet")]
        _, printed, _ = await capture(argv, cwd=self.cwd, env=self.env | {"RUST_TEST_THREADS": "1"}, seconds=SECONDS)
        text = printed.decode(errors="replace")
        return [] if "\ntest result: " in text else re.findall(r"^test (\S+) \.\.\. ", text, re.MULTILINE)[-1:]

    async def _listed(self, flag: str, pattern: str) -> list[str]:
        _, listed, _ = await capture([*self.argv, flag], cwd=self.cwd, env=self.env, seconds=SECONDS)
        return re.findall(pattern, listed.decode(errors="replace"), re.MULTILINE)

    def running(self, test: str) -> list[str]:
        if not test:
            return self.argv
        if self.language == "go":
            return [*self.argv, f"-test.run={gocover.pattern(test)}"]
        return [self.argv[0], "--exact", test, "--include-ignored"]


@dataclass
class Run:
    program: Program
    test: str
    """Empty for a program that has none."""
    failed: bool


def add_locals(reports: list[Json], frames: list[Json], project: Project) -> Json | None:
    """Only to a failure at the same place, since a second run may go another way. Returns that failure."""
    places = list(map(where, project.own(frames)))
    for report in reports:
        own = project.own(report["error"]["frames"])
        if own and where(own[0]) in places and not any(each.get("locals") for each in own):
            start = next(depth for depth, each in enumerate(frames) if project.place(each) == where(own[0]))
            report["error"]["frames"] = frames[start:]
            return report
    return None
