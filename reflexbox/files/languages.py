"""The file names that give a language away, which the link, the orchestrator and the sandbox all go by."""

import tomllib
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import NamedTuple

from reflexbox.errors import Code, Problem


class Signs(NamedTuple):
    suffixes: tuple[str, ...]
    manifests: tuple[str, ...]


SIGNS = {
    "go": Signs((".go",), ("go.mod", "go.work")),
    "dotnet": Signs((".cs", ".fs", ".csproj", ".fsproj"), ("*.csproj", "*.fsproj", "*.sln", "*.slnx")),
    "python": Signs((".py",), ("pyproject.toml", "requirements.txt", "setup.py", "Pipfile")),
    "node": Signs((".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"), ("package.json",)),
    "rust": Signs((".rs",), ("Cargo.toml",)),
    "base": Signs((".sh",), ()),
}


def language_of_file(name: str) -> str | None:
    suffix = PurePath(name).suffix.lower()
    return next((language for language, signs in SIGNS.items() if suffix in signs.suffixes), None)


def language_of_entry(name: str) -> str:
    if language := language_of_file(name):
        return language
    known = ", ".join(suffix for signs in SIGNS.values() for suffix in signs.suffixes)
    raise Problem(Code.INVALID, f"Cannot tell how to run {name}. Give one of {known}, or use --command.")


def holds_projects(folder: Path) -> bool:
    """Whether it is the top of a workspace or a solution, without which the projects below it do not build."""
    cargo = folder / "Cargo.toml"
    if cargo.is_file() and b"[workspace" in cargo.read_bytes():
        return True
    return any(any(folder.glob(pattern)) for pattern in ("go.work", "*.sln", "*.slnx"))


def uv_workspace_of(member: Path) -> Path | None:
    """The folder above that lists this one as a member, and so has its lock file."""
    for folder in member.parents[:2]:
        with suppress(OSError, ValueError, LookupError, TypeError):
            listed = tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig"))["tool"]["uv"]["workspace"]
            name = str(member.relative_to(folder))
            is_in, is_out = (
                any(fnmatchcase(name, each) for each in listed.get(key, ())) for key in ("members", "exclude")
            )
            return folder if is_in and not is_out else None
    return None


def language_of_manifest(folder: Path) -> str | None:
    names = [path.name for path in folder.glob("*")]
    for language, signs in SIGNS.items():
        if any(fnmatchcase(name, manifest) for name in names for manifest in signs.manifests):
            return language
    return None
