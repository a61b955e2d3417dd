"""The version of its language that a project asks for, in the notation of `images/catalog.py`."""

import re
from collections.abc import Callable, Iterator

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import LANGUAGES, Toolchain
from reflexbox.plan.files import Files, around, string, strings, table
from reflexbox.plan.model import Fact, Tool
from reflexbox.plan.python.needs import inline_metadata

NUMBER = r"\d{1,6}(?:\.\d{1,6}){0,2}"
NODE_NAMES = {"erbium": "12", "fermium": "14", "gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22"}
OLDEST = {"python": "3.7", "node": "14"}
"""A hint at an older one is taken to be stale."""
NO_PREFERENCE = re.compile(r"system|node|stable|latest|current|default|lts/(\*|krypton)|[*x]|")


def _first_line(text: str) -> str:
    return next((line for raw in text.splitlines() if (line := raw.partition("#")[0].strip())), "")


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
    for part in re.split(r"\|\|?", text[:200]):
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


def _pyproject(files: Files, name: str) -> str:
    data = files.toml(name)
    return _range(
        string(data, "project", "requires-python") or string(data, "tool", "poetry", "dependencies", "python")
    )


def _go(text: str) -> str:
    """A minimum: a newer Go keeps the behaviour of the version that go.mod names."""
    versions = re.findall(rf"^[ \t]*(?:go\s+|toolchain\s+go)({NUMBER})", text, re.MULTILINE)
    return ",".join(f">={version}" for version in versions)


def _rust(files: Files, name: str) -> str:
    text = files.text(name)
    return _pin(string(files.toml(name), "toolchain", "channel") if "[toolchain]" in text else text)


def _dotnet(files: Files, name: str) -> str:
    """conda-forge numbers .NET by its runtime, so an SDK's version gives the series."""
    sdk = table(files.jsonc(name), "sdk")
    if not (found := re.match(r"\d+\.\d+", string(sdk, "version"))):
        return ""
    return f">={found[0]}" if string(sdk, "rollForward").lower() == "latestmajor" else found[0].removesuffix(".0")


Reader = Callable[[Files, str], str]


def _of_text(read: Callable[[str], str]) -> Reader:
    return lambda files, name: read(files.text(name))


def _sought(pattern: str) -> Reader:
    return _of_text(lambda text: found[1] if (found := re.search(pattern, text, re.MULTILINE)) else "")


def _managers(language: str, other_name: str) -> dict[str, Reader]:
    def mise(files: Files, name: str) -> str:
        return " ".join(strings(files.toml(name), "tools", language)[:1])

    return {".tool-versions": _sought(rf"^(?:{language}|{other_name}) +(\S+)"), "mise.toml": mise, ".mise.toml": mise}


STATED: dict[str, dict[str, Reader]] = {
    "python": {".python-version": _of_text(_python_pin), "pyproject.toml": _pyproject},
    "node": {
        ".nvmrc": _of_text(_pin),
        ".node-version": _of_text(_pin),
        "package.json": lambda files, name: _range(string(files.json(name), "engines", "node")),
    },
    "go": {"go.mod": _of_text(_go)},
    "rust": {"rust-toolchain.toml": _rust, "rust-toolchain": _rust},
    "dotnet": {"global.json": _dotnet},
}
"""By language, in order of precedence. Of each, the one nearest to the entry counts."""
HINTED: dict[str, dict[str, Reader]] = {
    "python": {
        **_managers("python", "python"),
        "Pipfile": _sought(r"""^python_(?:full_)?version *= *['"](\d\.\d+)"""),
        "environment.y*ml": _sought(r"^ *- *python *==? *(\d\.\d+)"),
        "runtime.txt": _sought(r"^(?:python-)?(\d\.\d+)"),
    },
    "node": {
        **_managers("node", "nodejs"),
        "package.json": lambda files, name: string(files.json(name), "volta", "node"),
    },
}
"""These name a series within what is stated, if anything is."""
_CLAUSE = rf"(>=|<=|==|!=|~=|>|<|=|)v?{NUMBER}"
READABLE = rf"(?=.{{1,64}}$){_CLAUSE}([,|]{_CLAUSE})*"


def wanted(files: Files, place: str, language: str, hint: Fact | None = None, ceiling: Fact | None = None) -> Tool:
    """`hint` is a Dockerfile's or a workflow's version, and `ceiling` the first Python that is known not to work."""
    stated = _stated(files, place, language)
    tool = Tool(language, stated.value, stated.source) if stated else Tool(language, None, "")
    if language == "dotnet" and not (stated and stated.value[0].isdigit()):
        return _target_framework(files, place) or tool
    if language not in OLDEST or (stated and re.fullmatch(NUMBER, stated.value.lstrip("="))):
        return tool
    allowed = [each for each in _series(language) if not stated or Toolchain(language, stated.value).allows(each)]
    working = [each for each in allowed if not ceiling or _numbers(each) < _numbers(ceiling.value)] or allowed[-1:]
    default = _numbers(LANGUAGES[language].default)
    for fact in [*_read(files, place, HINTED[language]), *([hint] if hint else [])]:
        named = re.findall(r"\b\d\.\d+" if language == "python" else r"(?<![\d.])\d\d\b", fact.value)
        fitting = [each for each in working if each in named]
        nearest = next((each for each in fitting if _numbers(each) <= default), None)
        if fitting and not nearest:  # old pins may have no wheels for a version that is newer than the default
            fallback = [each for each in working if _numbers(each) == default and language == "python"]
            return Tool(language, fitting[0], fact.source, firm=False, choices=[*fitting, *fallback])
        if nearest and (len(named) == 1 or _numbers(nearest) != default):
            return Tool(language, nearest, fact.source, firm=False)
    choices = [each for each in working if _numbers(each) <= default] if language == "python" else []
    if ceiling and choices and _numbers(choices[0]) != default:
        return Tool(language, choices[0], ceiling.source, firm=False, choices=choices)
    return Tool(language, tool.version, tool.source, choices=choices)


def _series(language: str) -> list[str]:
    """Newest first, from one past the default."""
    *major, first = _numbers(OLDEST[language])
    last = _numbers(LANGUAGES[language].default)[-1] + 1
    return [".".join(map(str, [*major, number])) for number in range(last, first - 1, -1)]


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _read(files: Files, place: str, sources: dict[str, Reader]) -> Iterator[Fact]:
    for pattern, read in sources.items():
        for folder in around(place):
            for name in files.find(folder, pattern):
                version = read(files, name)
                if not NO_PREFERENCE.fullmatch(version):
                    yield Fact(version, files.cite(name, *re.findall(r"\d+(?:\.\d+)?", version)[:1]))


def _stated(files: Files, place: str, language: str) -> Fact | None:
    inline = string(inline_metadata(files, place), "requires-python") if place.endswith(".py") else ""
    own = [Fact(_range(inline), files.cite(place, "requires-python"))] if inline else []
    stated = next(iter([*own, *_read(files, place, STATED.get(language, {}))]), None)
    if stated and not re.fullmatch(READABLE, stated.value):
        raise Problem(
            Code.NOT_FOUND,
            f"{stated.source.partition(':')[0]} asks for {language} {stated.value[:64]!r}, but only numbered releases "
            "are to be had; the nearest is the default one. Name a release with --toolchain, or use --image.",
        )
    return stated


def _target_framework(files: Files, place: str) -> Tool | None:
    """The newest that the projects target, since a program needs its own runtime."""
    above = [name for folder in around(place) for name in files.find(folder, "*.[cf]sproj", "Directory.Build.props")]
    below = [name for name in files.below(place) if name.endswith((".csproj", ".fsproj"))]
    targets = [
        (int(number), files.cite(name, "<TargetFramework"))
        for name in [*above, *below[:200]]
        for listed in re.findall(r"<TargetFrameworks?>([^<]*)", files.text(name))
        for number in re.findall(r"\bnet(\d{1,2})\.0", listed)
    ]
    return Tool("dotnet", str(max(targets)[0]), max(targets)[1]) if targets else None
