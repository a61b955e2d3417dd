import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.building import Build
from reflexbox.sandbox.languages import Launch, relative

MAIN_PACKAGE = re.compile(rb"^(?:\xef\xbb\xbf)?package main\b", re.MULTILINE)
MAIN_FUNCTION = re.compile(rb"^func main\(", re.MULTILINE)
IGNORED = re.compile(rb"^//go:build ignore\b", re.MULTILINE)


def command(entry: Path, cwd: Path, launch: Launch) -> list[str]:
    with suppress(Problem):  # the build says why
        entry = entry if entry.is_file() else _program(entry)
    name = relative(entry, cwd)
    return ["go", "run", f"./{name}" if entry.is_dir() and name[0] != "." else name]


def _main_package(folder: Path) -> dict[Path, bool]:
    """The folder's files in package main, and whether each has a main function."""
    texts = {path: path.read_bytes() for path in sorted(folder.glob("*.go")) if not path.name.endswith("_test.go")}
    return {
        path: bool(MAIN_FUNCTION.search(text))
        for path, text in texts.items()
        if MAIN_PACKAGE.search(text) and not IGNORED.search(text)
    }


def _program(folder: Path) -> Path:
    if _main_package(folder):
        return folder
    commands = [path for path in sorted(folder.glob("cmd/*")) if _main_package(path)]
    if len(commands) == 1:
        return commands[0]
    choices = f"Name one of {', '.join(relative(path, folder) for path in commands)}"
    raise Problem(Code.INVALID, f"This folder is no main package. {choices if commands else 'Name one that is'}.")


async def build(job: Build) -> list[str]:
    entry = job.entry if job.entry.is_file() else _program(job.entry)
    folder = entry if entry.is_dir() else entry.parent
    files = _main_package(folder)
    module = replace(job, entry=folder).nearest("go.mod")
    sources = list(files)
    if entry.is_file() and entry not in files:
        sources = [entry]
    elif entry.is_file() and sum(files.values()) > 1:  # a folder of scripts
        sources = [entry, *(path for path, has_main in files.items() if not has_main and path != entry)]
    elif module:
        sources = [folder]  # named files would be built whatever their build tags say
    program = job.products / "go" / entry.stem
    flags = ["-gcflags=all=-N -l"] if job.debug else []
    cwd = module[0].parent if module else folder  # errors name their files from here
    await job.run("go", "build", "-buildvcs=false", "-trimpath=false", *flags, "-o", program, *sources, cwd=cwd)
    return [str(program)]
