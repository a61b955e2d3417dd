"""Installs Python requirements so that one that fails costs only itself. An install's script runs this as a program.

Each argument is the text of a requirements file: first what the app needs, then the groups for development. Whatever
ends up other than the project asked goes to the file that $REFLEXBOX_SHORTFALL names, a line each.
"""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from reflexbox.plan.files import Files
from reflexbox.plan.python.requirements import AS_OF, CONSTRAINT, WHOLE_PROJECT, canonical, flattened, name_of, pin_of
from reflexbox.sandbox.dependencies.editables import BUILD_TOOLS, BuildSystem, editables

UNREACHABLE = r"Failed to fetch|error sending request|No space left"
CULPRITS = (
    r"Failed to (?:download and |download |)(?:build )?`([\w.-]+)(?:==| @ (?!file:))",
    r"([\w.-]+)(?:\[\S*\])?(?:\{[^}]*\})? was not found in the",
    r"there (?:is no version|are no versions) of ([\w.-]+)",
    r"([\w.-]+)(?:\[\S*\])?[=<>~]\S* (?:has no (?:usable )?wheels|has an invalid|has invalid|depends on Python)",
)
OWN_BUILD = r"Failed to build (?:editable:? )?`(?:[\w.-]+ @ )?(?:file:)?/|build_editable` failed"
NEEDS_OLD_TOOLS = r"pkg_resources|cython_sources|setuptools\.command\.test|import name '\w+' from 'setuptools'"
OLD_TOOLS = "setuptools<69\ncython<3"
"""What releases from before 2024 were built with."""
TAKEN_FOR_GRANTED = {"pkg_resources": "setuptools<81", "packaging": "packaging"}
"""Code imports these without requiring them, since nearly every environment has them, or used to."""
SINCE = {
    # Earlier ones cannot install a project as editable.
    "2022-10-01": "setuptools wheel flit-core poetry-core",
    # Earlier ones have no wheels for the Python that an old project gets, and take minutes to fail to build.
    "2020-06-01": "bcrypt cffi cryptography gevent greenlet lxml markupsafe numpy pandas pillow psycopg2-binary scipy",
    # Earlier ones come in a kind of archive that uv does not read.
    "2021-03-01": "twisted",
    # Earlier ones fail on that Python.
    "2019-11-01": "psycopg2 werkzeug",
}
"""Releases up to the day are taken of these packages, however old the project is."""
ANY_DAY = "2999-01-01"
MAX_ATTEMPTS = 20


@dataclass
class Installer:
    folder: Path
    """For the files that uv is given."""
    as_of: str | None = None
    """Releases of that day or before are preferred."""
    later: dict[str, str] = field(default_factory=dict)
    """The days for packages of which none of those will do."""
    kept: list[str] = field(default_factory=list)
    """What is installed, which a later group must not disturb."""
    excluded: set[str] = field(default_factory=set)
    old_tools: bool = False
    isolated: bool = True
    shortfall: dict[str, str] = field(default_factory=dict)
    options: tuple[str, ...] = ()

    def add(self, lines: list[str], *, needed: bool) -> bool:
        """Whether any of it could be installed."""
        self.kept += [line for line in lines if not _is_requirement(line) and line not in self.kept]
        lines = [line for line in lines if line not in self.kept]
        day = self.as_of
        for _ in range(MAX_ATTEMPTS):
            if not (lines := [line for line in lines if name_of(line) not in self.excluded]):
                return False
            if not (error := self._run(lines, day)):
                self.kept += [line for line in lines if not line.startswith("-e ")]
                return True
            named = None if "upload date" in error else _culprit(error)
            if line := _unfetched(lines, error):
                name = name_of(line) or line.rpartition("@")[2][:120]
                self.shortfall[name] = f"{name} is left out: it cannot be downloaded"
                lines.remove(line)
            elif day and named and self.later.get(named) != ANY_DAY:
                # The next releases mend a build, and still suit the packages beside them.
                self.later[named] = ANY_DAY if named in self.later else f"{int(day[:4]) + 1}-12-31"
                if self._is_pinned(named, lines) and "Failed to" in error:
                    self._mend(lines, error, needed=needed)
            elif day:
                day = None
            elif not self._mend(lines, error, needed=needed):
                break
        if len(lines) > 1:
            return sum(self.add([line], needed=needed) for line in lines) > 0
        name = name_of(lines[0]) or ("the project itself" if lines[0] == "-e ." else lines[0][:80])
        self.shortfall[name] = f"{name} is left out: {_cause(error)}"
        return False

    def days(self, day: str) -> dict[str, str]:
        """By package, the last day of its releases where that is a later one."""
        floors = {name: since for since, names in SINCE.items() for name in names.split()}
        days = {name: max(floors.get(name, ""), self.later.get(name, "")) for name in floors | self.later}
        return {name: own for name, own in days.items() if own > day}

    def _is_pinned(self, name: str, lines: list[str]) -> bool:
        return any(name_of(line) == name and pin_of(line) for line in lines) or name in map(_bounded, self.kept)

    def _mend(self, lines: list[str], error: str, *, needed: bool) -> bool:
        """Changes the lines or the way that they are built, if the error suggests how."""
        if not self.old_tools and re.search(NEEDS_OLD_TOOLS, error):
            self.old_tools = True
            return True
        if re.search(OWN_BUILD, error):  # a setup.py may import what it depends on
            if not (self.isolated and "ModuleNotFoundError" in error):
                return False
            self.isolated = False
            return not self._run(["setuptools", "wheel"])
        named = _culprit(error)
        if met := [line for line in self.kept if f"there is no version of {name_of(line)}=={pin_of(line)} " in error]:
            self.kept.remove(met[0])  # it was installed, so this is the name of one of the project's own packages
            return True
        mentioned = [canonical(word) for word in re.findall(r"([\w.-]+)(?:\[\S*\])?[=<>~!]", error)]
        for name in [named] if named else reversed(mentioned if "No solution found" in error else []):
            if self._loosen(lines, name, error):
                return True
        if not named:
            return False
        chain = re.findall(r"`([\w.-]+)[^`]*`", error.partition("was included because")[2])
        own = any(line.startswith("-e ") for line in lines) and chain and chain[0] not in map(name_of, lines)
        if not needed and named not in map(name_of, lines):  # half of a test plugin would break every test
            if not chain:
                return False
            named = canonical(chain[1] if own and chain[1:] else chain[0])
        if named in self.excluded or named in map(name_of, self.kept):
            return False
        self.excluded.add(named)
        self.shortfall[named] = f"{named} is left out: {_cause(error)}"
        return True

    def _loosen(self, lines: list[str], name: str, error: str) -> bool:
        """Another release is likelier to work than none."""
        if "was not found in the" in error:
            return False
        limits = [line for line in self.kept if _bounded(line) == name]
        self.kept = [line for line in self.kept if line not in limits]
        pinned = [line for line in lines if name_of(line) == name and re.match(r"[^;@]*[=<>~]", line)]
        for line in pinned:
            bare = re.split(r"[\s(=<>~!;]", line)[0]
            lines[lines.index(line)] = f"{bare};{line.partition(';')[2].partition('--hash')[0]}".rstrip("; ")
        if asked := [line.removeprefix(CONSTRAINT).split(" --")[0].strip() for line in [*pinned, *limits]]:
            self.shortfall[name] = f"Another release stands in for {asked[0]}: {_cause(error)}"
        return bool(asked)

    def _run(self, lines: list[str], day: str | None = None) -> str:
        """uv's error, or nothing."""
        every = [*self.kept, *lines]
        limits = [line.removeprefix(CONSTRAINT) for line in every if _bounded(line)]
        lists = {
            "--constraint": "\n".join(re.sub(r"\[[^\]]*\]", "", line) for line in limits),
            "--override": "\n".join(f"{name}; sys_platform == 'none'" for name in self.excluded),
            "--build-constraint": OLD_TOOLS if self.old_tools else "",
        }
        options = [*self.options, *(["-r", "pyproject.toml"] if WHOLE_PROJECT in every else [])]
        options += (
            [] if self.isolated or not any(line.startswith("-e ") for line in lines) else ["--no-build-isolation"]
        )
        if day:
            later = self.days(day)
            options += [f"--exclude-newer={day}", *(f"--exclude-newer-package={name}={later[name]}" for name in later)]
        for option, text in lists.items():
            if text:
                (path := self.folder / f"{option.lstrip('-')}s.txt").write_text(text)
                options += [option, str(path)]
        wanted = "\n".join(line for line in every if not line.startswith((CONSTRAINT, WHOLE_PROJECT)))
        with tempfile.TemporaryFile("w+") as given:
            given.write(wanted)
            given.seek(0)
            argv, printed = ["uv", "pip", "install", "-r", "-", *options], []
            with subprocess.Popen(argv, stdin=given, stderr=subprocess.PIPE, text=True, errors="replace") as uv:
                for line in uv.stderr or ():
                    print(line, end="", flush=True)
                    printed.append(line)
        if not uv.returncode:
            return ""
        error = " ".join(re.sub("[│├╰─▶×]", " ", "".join(printed)).split()) or f"uv ended with {uv.returncode}"  # noqa: RUF001
        if re.search(UNREACHABLE, error) and not _unfetched(lines, error):
            sys.exit(1)  # nothing is wrong with the requirement, so no result may be kept without it
        return error


def _culprit(error: str) -> str | None:
    return next((canonical(found[1]) for pattern in CULPRITS if (found := re.search(pattern, error))), None)


def _unfetched(lines: list[str], error: str) -> str | None:
    """The requirement whose own URL failed, as opposed to an index."""
    failed = re.findall(r"Failed to fetch: `?([^`#\s]+)", error)
    return next((line for line in lines if _is_requirement(line) and any(url in line for url in failed)), None)


def _is_requirement(line: str) -> bool:
    return not line.startswith("-") or line.startswith(("-e ", WHOLE_PROJECT))


def _bounded(line: str) -> str:
    return name_of(line.removeprefix(CONSTRAINT)) if line.startswith(CONSTRAINT) else ""


def _cause(error: str) -> str:
    telling = (
        r"fatal error: \S+ No such file",
        r"Git operation failed",
        r"[\w.-]+ was not found in the \w+ \w+",
        r"there (is no version|are no versions) of \S+",
        r"\S+ has no (usable )?wheels[\w ]*",
        r"\b\w+Error: [^.]{1,100}",
        r"Failed to [\w ]*build",
        r"Because .{1,160}?(?=, we can conclude)",
        r"(?<=cause: )you require .{1,160}?are incompatible",
    )
    said = next((found[0] for pattern in telling if (found := re.search(pattern, error))), error[-160:])
    return "its build failed" if said.startswith("Failed to") else said


def _editable(line: str) -> str:
    """The project's own packages are made editable, so that what runs is what is edited. uv does that for no URL."""
    line = re.sub(r"^(-e|--editable)[ =]*(?=\S)", "-e ", line)
    if re.match(r"-e \w+\+", line):
        return line[3:]
    return f"-e {line}" if line.startswith(".") and not re.search(r"\.(whl|gz|zip)\b", line) else line


def _lacks(module: str, root: Path) -> bool:
    # The toolchain's setuptools will not do: it warns of itself, and brings a plugin that an old pytest cannot load.
    if any(Path(os.environ["VIRTUAL_ENV"]).glob(f"lib/*/site-packages/{module}")):
        return False
    aside = (f"--exclude-dir={name}" for name in ("pip", "setuptools", "test", "tests", "docs", "node_modules"))
    search = ["grep", "-rqE", "--include=*.py", *aside, rf"^(import|from) {module}\b"]
    return not subprocess.run([*search, str(root), os.environ["VIRTUAL_ENV"]]).returncode


def _ready_for_meson(installer: Installer, environment: Path) -> None:
    """Its editable package builds itself at each import, so the tools and their folder must stay."""
    if (system := BuildSystem.of(Path.cwd())).backend == "mesonpy":
        replace(installer, kept=[]).add([*system.requires, "ninja"], needed=False)
        installer.isolated = False
        installer.options = (f"--config-settings=build-dir={environment.with_name('meson')}",)


def _keep_build_tools(installer: Installer, environment: Path) -> None:
    """For `extensions`. They lie apart, where they change none of the project's packages."""
    tools = environment.with_name(BUILD_TOOLS)
    apart = replace(installer, kept=[], shortfall={}, options=(f"--target={tools}",))
    for system in [BuildSystem.of(each.folder) for each in editables(environment) if each.is_compiled]:
        apart.add(system.requires, needed=False)
        apart.add(system.asks_for(environment, tools), needed=False)


def main(needed: str, *groups: str) -> int:
    os.environ.pop("PYTHONPATH", None)  # it found this program, and must not reach a package's build
    root, environment = Path(os.environ["REFLEXBOX_WORKSPACE"]), Path(os.environ["VIRTUAL_ENV"])
    files, here = Files(root), os.path.relpath(Path.cwd(), root)

    def lines(text: str) -> list[str]:
        found = (_editable(line) for line, _ in flattened(files, here, text.splitlines()))
        return [line for line in dict.fromkeys(found) if line and not line.startswith(("--require-hashes", AS_OF))]

    day = next((line.removeprefix(AS_OF) for line in needed.splitlines() if line.startswith(AS_OF)), None)
    with tempfile.TemporaryDirectory() as folder:
        installer, first = Installer(Path(folder), day), lines(needed)
        _ready_for_meson(installer, environment)
        if not installer.add(first, needed=True) and any(map(_is_requirement, first)) and installer.shortfall:
            return 1
        own = {each.folder for each in editables(environment)}
        for group in groups:
            # A pin that has failed is not built again, which can take minutes.
            fresh = [line for line in lines(group) if (_bounded(line) or name_of(line)) not in installer.shortfall]
            installer.add(fresh, needed=False)
            own |= {each.folder for each in editables(environment)}
        installer.add([line for module, line in TAKEN_FOR_GRANTED.items() if _lacks(module, root)], needed=False)
        # A release of the same name takes a package's place, if a tool for development requires that.
        displaced = [f"-e {path.as_uri()}" for path in own - {each.folder for each in editables(environment)}]
        replace(installer, kept=[], options=("--no-deps",)).add(displaced, needed=False)
        _keep_build_tools(installer, environment)
    with open(os.environ["REFLEXBOX_SHORTFALL"], "a", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in installer.shortfall.values())
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
