"""The version of its language that a project asks for, in the notation of `images/catalog.py`."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.workspace import Workspace

NUMBER = r"\d{1,6}(?:\.\d{1,6}){0,2}"
NODE_NAMES = {"erbium": "12", "fermium": "14", "gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22"}
NO_PREFERENCE = re.compile(r"system|node|stable|latest|current|default|lts/(\*|krypton)|[*x]|")


def _first_line(text: str) -> str:
    return next((line for raw in text.splitlines() if (line := raw.partition("#")[0].strip())), "")


def _dig(data: Any, *keys: str) -> str:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return "" if data is None else str(data)


def _pin(text: str) -> str:
    """`3.12`, `v22.1.0`, `cpython@3.12`, `lts/iron`, or pyenv's `3.11.4/envs/shop`."""
    line = _first_line(text).lower()
    found = re.match(rf"(?:v|c?python[-@]?)?({NUMBER})(?:$|[\s/-]|\.[x*])", line)
    return found[1] if found else NODE_NAMES.get(line.removeprefix("lts/"), line)


def _python_pin(text: str) -> str:
    """pyenv also takes the name of a virtual environment, which says nothing of its version."""
    pin = _pin(text)
    return pin if re.match(r"[\d<>=~]|pypy|graalpy", pin) else ""


def _range(text: str) -> str:
    """npm's and Poetry's ranges, with `|` between alternatives. PEP 440's pass as they are."""
    alternatives = []
    for part in re.split(r"\|\|?", text):
        part = re.sub(rf"({NUMBER})\s+-\s+({NUMBER})", _span, re.sub(r"\.[xX*]", "", part))
        clauses = re.sub(r"([<>=~^])\s+", r"\1", part).replace(",", " ").split()
        alternatives.append(",".join(map(_clause, clauses)))
    return "|".join(alternatives)


def _span(found: re.Match[str]) -> str:
    """npm's `20 - 22` takes in all of 22."""
    *series, last = found[2].split(".")
    return f">={found[1]} <{'.'.join([*series, str(int(last) + 1)])}"


def _clause(text: str) -> str:
    if not (found := re.fullmatch(rf"([~^])v?({NUMBER})", text)):
        return text
    kept = found[2].split(".")[: 1 if found[1] == "^" else 2]
    return f">={found[2]},{'.'.join(kept)}"


def _pyproject(text: str) -> str:
    data = tomllib.loads(text)
    return _range(_dig(data, "project", "requires-python") or _dig(data, "tool", "poetry", "dependencies", "python"))


def _go(text: str) -> str:
    """A minimum: a newer Go keeps the behaviour of the version that go.mod names."""
    versions = re.findall(rf"^\s*(?:go\s+|toolchain\s+go)({NUMBER})", text, re.MULTILINE)
    return ",".join(f">={version}" for version in versions)


def _rust(text: str) -> str:
    return _pin(_dig(tomllib.loads(text), "toolchain", "channel") if "[toolchain]" in text else text)


def _dotnet(text: str) -> str:
    """conda-forge numbers .NET by its runtime, so an SDK's version gives the series. The file may have comments."""
    sdk = re.search(r'"sdk"\s*:\s*\{([^}]*)', re.sub(r"(?m)/\*[\s\S]*?\*/|^\s*//.*", "", text))
    found = sdk and re.search(r'"version"\s*:\s*"(\d+\.\d+)', sdk[1])
    if not (sdk and found):
        return ""
    return f">={found[1]}" if re.search(r'(?i)"latestMajor"', sdk[1]) else found[1].removesuffix(".0")


SOURCES: dict[str, dict[str, Callable[[str], str]]] = {
    "python": {".python-version": _python_pin, "pyproject.toml": _pyproject},
    "node": {
        ".nvmrc": _pin,
        ".node-version": _pin,
        "package.json": lambda text: _range(_dig(json.loads(text), "engines", "node")),
    },
    "go": {"go.mod": _go},
    "rust": {"rust-toolchain.toml": _rust, "rust-toolchain": _rust},
    "dotnet": {"global.json": _dotnet},
}
"""By language, in order of precedence. Of each, the one nearest to the entry counts."""
_CLAUSE = rf"(>=|<=|==|!=|~=|>|<|=|)v?{NUMBER}"
_READABLE = re.compile(rf"(?=.{{1,64}}$){_CLAUSE}([,|]{_CLAUSE})*")


def wanted(workspace: Workspace, place: str, language: str) -> tuple[str, str] | tuple[None, None]:
    """The version, and the file that asks for it."""
    for name, read in SOURCES.get(language, {}).items():
        for path in (folder / name for folder in workspace.around(place)):
            if path.is_file() and not NO_PREFERENCE.fullmatch(version := _read(path, read, workspace.name(path))):
                if not _READABLE.fullmatch(version):
                    raise Problem(
                        Code.NOT_FOUND,
                        f"{workspace.name(path)} asks for {language} {version[:64]!r}, but only numbered releases "
                        "are to be had; the nearest is the default one. Name a release there, or use --image.",
                    )
                return version, workspace.name(path)
    return None, None


def _read(path: Path, read: Callable[[str], str], name: str) -> str:
    try:
        return read(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise Problem(Code.INVALID, f"{name} is not UTF-8. Save it as UTF-8 and try again.") from None
    except ValueError:
        return ""  # the installer or the app will say what is wrong with it, and the session is there to mend it
