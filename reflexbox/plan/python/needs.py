"""What a Python project needs to run, and what it needs for development, as the lines of a requirements file."""

import re
import shlex
import tomllib
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from reflexbox.plan import shell
from reflexbox.plan.declared import tox
from reflexbox.plan.files import MAX_SLOW_CHARACTERS, Files, Table, join, string, strings, table, within
from reflexbox.plan.findings import Findings
from reflexbox.plan.python import foreign
from reflexbox.plan.python.requirements import CONSTRAINT, WHOLE_PROJECT, canonical, flattened, name_of

DEVELOPMENT = r"(?i)(^|[-_./])(dev|devel|develop|development|local|tests?|testing|unittests?|pytest)($|[-_.])"
ANY_REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt", "tests/*requirements*.txt", "test/*requirements*.txt")
LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
ONLY_FOR_CI = (
    r"pip|wheel|setuptools|uv|tox.*|nox|poetry|pipenv|hatch|pdm|build|twine|codecov|coveralls|flake8|ruff|pre-commit"
)
GIT_VERSION = r"(?i)setuptools[-_]scm|use_scm_version|hatch[-_]vcs|flit[-_]scm|dynamic[-_]versioning|versioneer|versioningit|git[-_]versioning|dunamai|\bpbr\b|source\s*=\s*.scm."  # noqa: E501
NEXT_GROUP = r"""['"][\w.]+['"] *:|\n\s*\[\w|\n\s*[\w.]+ *= *\n"""
"""Of entry points, in a dict, in sections or in `setup.cfg`."""
INLINE = r"(?m)^# /// script\n((?:#(?: .*)?\n)+?)# ///$"


@dataclass
class Needs:
    files: Files
    folder: str
    needed: list[str] = field(default_factory=list)
    wanted: list[list[str]] = field(default_factory=list)
    """Groups for development."""
    indirect: dict[str, str] = field(default_factory=dict)
    """What a line such as `-e .` stands for, with the source."""

    @cached_property
    def pyproject(self) -> Table:
        return self.files.toml(self.at("pyproject.toml"))

    @cached_property
    def packaged(self) -> bool:
        if poetry := self._poetry():  # which asks every project for a name, and so makes each look like a package
            name = (string(self.pyproject, "project", "name") or string(poetry, "name")).lower().replace("-", "_")
            found = any(self.files.exists(self.at(each)) for each in (name, f"{name}.py", f"src/{name}") if name)
            return poetry.get("package-mode") is not False and (found or "packages" in poetry)
        described = "project" in self.pyproject or table(self.pyproject, "tool", "flit")
        built = "build-system" in self.pyproject or table(self.pyproject, "tool", "uv").get("package") is True
        legacy = re.search(r"\bsetup\(", self.files.text(self.at("setup.py"))) or "metadata" in self._setup_cfg
        return bool(legacy or (described and (built or self.files.is_folder(self.at("src")) or self.scripts)))

    @cached_property
    def asks_git(self) -> bool:
        return any(re.search(GIT_VERSION, self.files.text(self.at(name))) for name in ("pyproject.toml", "setup.py"))

    @cached_property
    def scripts(self) -> dict[str, str]:
        """The commands that the project installs, with what each calls."""
        declared = table(self.pyproject, "project", "scripts") | table(self.pyproject, "tool", "poetry", "scripts")
        legacy = self.files.text(self.at("setup.py")) + self.files.text(self.at("setup.cfg"))
        group = re.split(NEXT_GROUP, legacy.partition("console_scripts")[2][:600])[0]
        listed = re.findall(r"([\w.-]{1,80}) ?= ?([\w.]+:\w+)", group)
        return dict(listed) | {name: target for name, target in declared.items() if isinstance(target, str)}

    @cached_property
    def extras(self) -> list[str]:
        """Those for development."""
        names = [
            *table(self.pyproject, "project", "optional-dependencies"),
            *table(self._setup_cfg, "options.extras_require"),
        ]
        if "extras_require" in (setup := self.files.text(self.at("setup.py"))):
            names += re.findall(r"""['"](\w{1,20})['"]\]?\s*[:=]|\b(dev|tests?|testing)=""", setup)
        named = ("".join(name) for name in names)
        return [
            name for name in dict.fromkeys(named) if re.search(DEVELOPMENT, name) and re.fullmatch(r"[\w.-]+", name)
        ]

    @cached_property
    def groups(self) -> list[str]:
        names = table(self.pyproject, "dependency-groups")
        return [name for name in names if re.fullmatch(r"dev|develop(ment)?|tests?|testing|pytest", name)]

    def at(self, name: str) -> str:
        return join(self.folder, name)

    def lines(self, *, development: bool = False) -> dict[str, str]:
        """Every requirement that is written down, with its source."""
        own = [*self.needed, *(line for group in self.wanted for line in group if development)]
        found = flattened(self.files, self.folder, own)
        return self.indirect | {line: source or self.indirect.get(line, "") for line, source in found}

    def names(self, *, development: bool = False) -> dict[str, str]:
        found = self.lines(development=development).items()
        return {name_of(line): source for line, source in found if not line.startswith(CONSTRAINT)}

    def read(self, manifest: str) -> None:
        """The manifest is the one that the table of installers chose."""
        name = within(self.folder, manifest)
        declared = [*strings(self.pyproject, "project", "dependencies"), *foreign.poetry(self._poetry("dependencies"))]
        if name == "Pipfile":
            self.needed, development = foreign.pipenv(self.files, manifest)
            self._note(self.needed, manifest)
            self.wanted.append(development)
        elif name.endswith((".yml", ".yaml")):
            self.needed = foreign.conda(self.files, manifest)
            self._note(self.needed, manifest)
        elif name.endswith((".txt", ".in")):
            self.needed = [f"-r {shlex.quote(name)}"]
        elif self._poetry() or ("dependencies" in table(self.pyproject, "project") and not self._has_sources):
            self.needed = declared
        else:
            self.needed = ["-e ."] if self.packaged else [WHOLE_PROJECT] if declared else []
        self._note(declared, self.at("pyproject.toml"))
        if "project" not in self.pyproject:  # then uv installs every member
            self._read_members()
        self._read_legacy()
        self._read_development(manifest)

    def read_script(self, script: str) -> None:
        self.needed += (inline := strings(inline_metadata(self.files, script), "dependencies"))
        self._note(inline, script)

    def of_jobs(self, found: Findings) -> list[list[str]]:
        """What the project's CI installs before it tests."""
        jobs = found.test_installs if self.folder == "." else []
        return [self._pip_arguments(words) for job in jobs for words, _ in shell.split(job.value)]

    def read_jobs(self, found: Findings) -> None:
        """With what tox installs."""
        self.wanted += self.of_jobs(found)
        ini = self.files.ini(self.at("tox.ini")) or self._setup_cfg
        base = table(self.pyproject, "tool", "tox", "env_run_base")
        listed = [*tox.setting(ini, "deps").splitlines(), *strings(base, "deps")]
        lines = [line.strip().replace("{toxinidir}", ".") for line in listed]
        self.wanted.append([line for line in lines if self._is_plain(line)])
        extras = "\n".join([tox.setting(ini, "extras"), *strings(base, "extras")])
        self.wanted += [[f"-e .[{extra}]"] for extra in re.findall(r"(?m)^[\w-]+$", extras) if self.packaged]

    def _pip_arguments(self, words: shell.Words) -> list[str]:
        if "install" not in words or not {"pip", "pip3"} & {*words[: words.index("install")]}:
            return []
        rest = [shell.unquoted(word) for word in words[words.index("install") + 1 :]]
        lines = []
        for before, word in zip(["", *rest], rest, strict=False):
            if before in ("-r", "--requirement"):
                lines.append(f"-r {word}")
            elif re.fullmatch(r"\.\[[\w,-]+\]", word) and self.packaged:
                lines.append(f"-e {word}")
            elif not before.startswith("-") or before in ("-U", "--upgrade", "-q", "--user", "--system"):
                lines.append(word)
        return [line for line in lines if line.startswith("-e ") or self._is_plain(line)]

    def _is_plain(self, line: str) -> bool:
        if line.startswith("-r"):
            return self.files.is_file(self.at(line[2:].strip()))
        name = name_of(line)
        return bool(name) and not re.search(r"[{$:/*]|\.(txt|whl|gz)$", line) and not re.fullmatch(ONLY_FOR_CI, name)

    def _read_members(self) -> None:
        patterns = [
            f"{self.at(each)}/pyproject.toml" for each in strings(self.pyproject, "tool", "uv", "workspace", "members")
        ]
        for name in self.files.below(self.folder) if patterns else ():
            if name.endswith("/pyproject.toml") and any(fnmatchcase(name, each) for each in patterns[:20]):
                self._note(strings(self.files.toml(name), "project", "dependencies"), name)

    def _read_legacy(self) -> None:
        self._note(string(self._setup_cfg, "options", "install_requires").splitlines(), self.at("setup.cfg"))
        setup = self.files.text(self.at("setup.py"))[:MAX_SLOW_CHARACTERS]
        if listed := re.search(r"(?is)\b(?:install_)?require[sd] ?= ?[\[(](.{0,4000}?)[\])],? *\n", setup):
            self._note(re.findall(r"""['"]([^'"\n]+)['"]""", listed[1]), self.at("setup.py"))

    def _read_development(self, manifest: str) -> None:
        for name in self.files.find(self.folder, *ANY_REQUIREMENTS):
            if name != manifest and re.search(DEVELOPMENT, within(self.folder, name)):
                self.wanted.append([f"-r {shlex.quote(within(self.folder, name))}"])
        if not self.packaged and self.files.is_file(self.at("src/setup.py")):
            self.wanted.append(["-e ./src"])
        optional = table(self.pyproject, "project", "optional-dependencies")
        self.wanted += [[f"-e .[{name}]"] if self.packaged else strings(optional, name) for name in self.extras]
        self.wanted += [self._group(name, set()) for name in self.groups]
        tool = table(self.pyproject, "tool")
        self.wanted += [strings(tool, name, "dev-dependencies") for name in ("uv", "rye")]
        self.wanted += [strings(tool, "pdm", "dev-dependencies", name) for name in ("dev", "test", "tests")]
        for name in ("default", "test", "hatch-test"):
            own = table(tool, "hatch", "envs", name)
            self.wanted.append([*strings(own, "dependencies"), *strings(own, "extra-dependencies")])
        self.wanted.append(foreign.poetry(self._poetry("dev-dependencies")))
        for name in self._poetry("group"):
            if re.search(DEVELOPMENT, name):
                self.wanted.append(foreign.poetry(self._poetry("group", name, "dependencies")))

    def _group(self, name: str, seen: set[str]) -> list[str]:
        items: Any = table(self.pyproject, "dependency-groups").get(name)
        if name in seen or len(seen) > 50 or not isinstance(items, list):
            return []
        seen.add(name)
        nested = (
            [item] if isinstance(item, str) else self._group(string(item, "include-group"), seen) for item in items
        )
        return [line for lines in nested for line in lines]

    def _note(self, lines: list[str], name: str) -> None:
        for line in lines[:500]:
            if package := re.match(r"[\w.-]+", line.strip()):
                self.indirect[line.strip()] = self.files.cite(name, package[0])

    def _poetry(self, *keys: str) -> Table:
        return table(self.pyproject, "tool", "poetry", *keys)

    @property
    def _has_sources(self) -> bool:
        return bool(table(self.pyproject, "tool", "uv").keys() & {"sources", "index"})

    @property
    def _setup_cfg(self) -> Table:
        return self.files.ini(self.at("setup.cfg"))


def inline_metadata(files: Files, script: str) -> Table:
    """PEP 723."""
    if not (block := re.search(INLINE, files.text(script))):
        return {}
    try:
        return tomllib.loads(re.sub(r"(?m)^# ?", "", block[1]))
    except (ValueError, RecursionError) as error:
        line = files.cite(script, "# /// script").rpartition(":")[2]
        files.refuse(script, f"has script metadata that is not valid TOML: {error}", line)
        return {}


def locked(files: Files, folder: str) -> dict[str, str]:
    """The versions in uv's, Poetry's or PDM's lock file. A search is far quicker than parsing megabytes."""
    text = files.text(files.first(folder, *LOCKS) or "")
    found = re.findall(
        r'(?m)^name = "([\w.-]+)"\n(?:\w+ = .*\n){0,3}?version = "([\w.!+]+)"\n(?!source = \{ (?!registry))', text
    )
    counts = Counter(name for name, _ in found)  # several versions of one package are for different Pythons
    return {canonical(name): version for name, version in found if counts[name] == 1}
