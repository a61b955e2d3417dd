"""Turns a command that was written for a container or a developer's machine into one that runs in the sandbox."""

import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from reflexbox.plan import shell
from reflexbox.plan.files import Files, join, within
from reflexbox.plan.findings import PORT, Candidate, Declared, Rank
from reflexbox.plan.model import Fact, Start, Step

SERVERS = {
    **{name: name for name in ("gunicorn", "uvicorn", "hypercorn", "daphne", "granian", "streamlit")},
    "waitress-serve": "waitress",
}
"""A project may install one only in its Dockerfile, so the plan adds its package."""
SERVING = rf"(^| )({'|'.join(SERVERS)}|flask .*run|fastapi (dev|run)|runserver\w*|uwsgi|vite|next (dev|start))( |$)"
WORKING = r"\bcelery .*\b(worker|beat|flower)\b|\brq worker|\b(rqworker|qcluster|dramatiq|huey\w*|arq)\b"
PREPARING = r"\b(manage\.py (migrate|collectstatic|compilemessages)|flask .*db upgrade|alembic .*upgrade)\b"
INSTALLING = (
    r"^(\S*python\S* -m )?((uv )?pip3? install|uv (sync|venv)|(poetry|pipenv|pdm) (install|sync))\b"
    r"|^(\S*python\S* -m )?(venv|virtualenv)( |$)"
    r"|^(npm (ci|i|install)|pnpm (i|install)|yarn( install|$))\b"
)
IDLE = r"^(echo|printf|sleep|set|true|ch(mod|own)|source|\.|sudo|apt(-get)?|git|tail|\S*wait[-_]for\S*)( |$)"
SETTING_UP = (
    r"(?m)^[^#\n]*(\b(pip3? install|venv|virtualenv|docker|sudo|gosu|su-exec|apt-get)\b|[ >=]/(etc|var|opt|srv|app)/)"
)
SHELL = r"(\S*/)?(ba|da|a)?sh"
WRAPPERS = {"exec", "env", "time", "dumb-init", "tini", "--", "cross-env", "xvfb-run", "ddtrace-run"}
RUNNERS = {"poetry", "uv", "pipenv", "pdm", "hatch", "rye"}
TAKES_VALUE = {"--with", "--python", "-p", "--group", "--extra", "--env-file", "--package", "--project", "--directory"}
PROGRAMS = {
    "python": {"python", "python3", "pytest"},
    "node": {"node", "npm", "npx", "pnpm", "yarn"},
    "go": {"go"},
    "rust": {"cargo", "rustc"},
    "dotnet": {"dotnet"},
}
MAX_NESTING = 3


class Unusable(Exception):
    """Says why."""


@dataclass(frozen=True)
class Simple:
    words: shell.Words
    folder: str
    env: dict[str, str]
    optional: bool
    """What follows it runs even if it fails."""

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def command(self) -> str:
        return " ".join([*(f"{name}={value}" for name, value in self.env.items()), *self.words])


@dataclass(frozen=True)
class Adapter:
    files: Files
    programs: Collection[str]
    """The commands that the toolchains and the dependencies bring."""

    def start(self, declared: Declared, given: Collection[str]) -> Candidate:
        """`given` are the variables that every start gets."""
        commands = list(self.commands(declared.line, declared.folder))
        serving = [index for index, each in enumerate(commands) if re.search(SERVING, each.text)]
        if not commands:
            raise Unusable("it starts nothing")
        *first, last = commands[: serving[-1] + 1] if serving else commands
        self.check(last)
        env = ({"PORT": Fact(PORT, declared.source)} if re.search(r"\$\{?PORT\b", last.command) else {}) | declared.env
        for name in re.findall(r"\$(?:([A-Za-z_]\w*)|\{(\w+)\})", re.sub("'[^']*'", "", last.command)):
            if "".join(name) not in (*env, *given, "HOME", "PWD"):
                raise Unusable(f"nothing sets {''.join(name)[:60]}")
        if place := self._import_path(last):
            env = {"PYTHONPATH": Fact(place, declared.source)} | env
        prepare = [*(step for each in declared.before for step in self._steps(each, declared))]
        prepare += [Step(each.command, declared.source, each.folder, each.optional) for each in self._usable(first)]
        scratch = re.findall(r"/tmp/\.root(?:/[\w-]+)+(?![\w./-])", last.command)
        prepare += [Step(f"mkdir -p {' '.join(scratch)}", declared.source)] if scratch else []
        working = re.search(WORKING, last.text)
        start = Start(
            last.command, declared.source, last.folder, serves=bool(serving or declared.serves) and not working
        )
        return Candidate(
            max(declared.rank, Rank.WORKER) if working else declared.rank, start, prepare, env, declared.name
        )

    def commands(self, line: str, folder: str, depth: int = 0) -> Iterator[Simple]:
        """Without what installs, waits or only serves a container."""
        exported: dict[str, str] = {}
        for words, operator in shell.split(line):
            if operator in ("|", "&") or depth > MAX_NESTING:
                raise Unusable("it is more than a list of commands")
            env, words = _unwrapped(words[1:] if words[0] == "export" else words)
            if not words:
                exported |= env
            elif words[0] == "cd" and len(words) == 2:
                moved = self.path(shell.unquoted(words[1]), folder)
                folder = join(folder, moved) if moved and self.files.is_folder(join(folder, moved)) else folder
            elif (inner := self._inner(words, folder)) is not None:
                for each in self.commands(inner, folder, depth + 1):
                    yield Simple(each.words, each.folder, exported | env | each.env, each.optional)
            elif not re.search(f"{INSTALLING}|{IDLE}", " ".join(words)):
                yield Simple(self._local(words, folder), folder, exported | env, operator in (";", "||"))

    def check(self, command: Simple) -> None:
        program, *arguments = map(shell.unquoted, command.words)
        scripts = [word for word in arguments[:1] if word.endswith(".py")]
        if re.search(r"\$\{\{|\$\(|`", command.command):
            raise Unusable("it has a part that only its own tool can fill in")
        if program == "uwsgi":
            raise Unusable("uWSGI is set up for the machine that it is deployed to")
        if not (program in self.programs or program in ("bash", "mkdir", "cp", "touch")):
            raise Unusable(f"nothing installs {program[:60]}")
        if missing := [name for name in scripts if not self.files.is_file(join(command.folder, name))]:
            raise Unusable(f"the project has no {missing[0][:60]}")

    def path(self, path: str, folder: str) -> str | None:
        """A container has the project somewhere of its own, so an absolute path counts by its longest known end."""
        if not path.startswith("/"):
            return path
        if re.match("/var/(log|lib|run|cache)/", path):
            return None
        parts = path.strip("/").split("/")[:20]
        ends = ("/".join(parts[index:]) for index in range(1 if len(parts) > 1 else 0, len(parts)))
        return next((end for end in ends if end and self.files.exists(join(folder, end))), None)

    def _import_path(self, command: Simple) -> str | None:
        """A container may have at its root a package that the project keeps further down."""
        target = re.search(rf"\b(?:{'|'.join(SERVERS)})\b.*? ['\"]?([a-z_][\w.]*):[a-z_]", command.text)
        if not target or self.files.find(command.folder, *(ends := _files_of(target[1]))):
            return None
        names = self.files.program(command.folder, r"\.py$")
        places = (name.removesuffix(f"/{end}") for name in names for end in ends if name.endswith(f"/{end}"))
        return next((within(command.folder, place) for place in places), None)

    def _steps(self, line: Fact, declared: Declared) -> list[Step]:
        try:
            commands = self._usable(list(self.commands(line.value, declared.folder)))
        except Unusable:
            return []
        optional = declared.rank != Rank.PROCFILE
        steps = (Step(each.command, line.source, each.folder, optional or each.optional) for each in commands)
        return [replace(step, is_job=declared.rank == Rank.COMPOSE) for step in steps]

    def _usable(self, commands: list[Simple]) -> Iterator[Simple]:
        for command in commands:
            try:
                self.check(command)
            except Unusable:
                continue
            yield command

    def _inner(self, words: shell.Words, folder: str) -> str | None:
        """What `sh -c` runs, or the lines that matter of a script that starts a known server."""
        in_shell = re.fullmatch(SHELL, words[0])
        if in_shell and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
            return shell.unquoted(words[2])
        if not (script := self._script(words[1:] if in_shell else words, folder)):
            return None
        lines, serves = [], False
        for inner, _ in shell.split(self.files.text(join(folder, script))):
            text = " ".join(inner[1:] if inner[0] in ("then", "else", "do") else inner)
            if re.search(IDLE + "|" + INSTALLING, text):
                continue
            if re.search(PREPARING, text) or re.fullmatch(r"(export \w+=|cd )[^$`]*", text):
                lines.append(text)
            elif re.search(SERVING, text) and "$" not in shell.expanded(text, {"PORT": "0"}):
                lines.append(text)
                serves = True
                break
        return "; ".join(lines) if serves else None

    def _script(self, words: shell.Words, folder: str) -> str | None:
        name = self.path(shell.unquoted(words[0]), folder) if words else None
        is_shell = name and (name.endswith(".sh") or re.match(r"#!.*sh\b", self.files.text(join(folder, name))[:80]))
        return name if name and is_shell and self.files.is_file(join(folder, name)) else None

    def _local(self, words: shell.Words, folder: str) -> shell.Words:
        if re.search(r"python[\d.]*$", words[0]) and words[1:] and re.search(r"/bin/[\w-]+$", words[1]):
            words = words[1:]  # a command that a package installed
        in_shell = re.fullmatch(SHELL, words[0])
        if script := self._script(rest := words[1:] if in_shell else words, folder):
            if re.search(SETTING_UP, self.files.text(join(folder, script))):
                raise Unusable(f"{script} sets up a machine or a container of its own")
            return ["bash", shlex.quote(script), *rest[1:]]
        program = re.sub(r"^(\S*/)?\.?bin/|(?<=python)3\.\d+$", "", shell.unquoted(words[0]))
        head = ["python", self._argument(program, folder)] if program.endswith(".py") else [program]
        return [*head, *(self._argument(word, folder) for word in words[1:])]

    def _argument(self, word: str, folder: str) -> str:
        found = re.fullmatch(r"(--[\w-]+=)?(/(?!tmp\b|dev/)[\w./-]+)", word)
        return f"{found[1] or ''}{self.path(found[2], folder) or f'/tmp/.root{found[2]}'}" if found else word


def _files_of(module: str) -> list[str]:
    return [module.replace(".", "/") + ending for ending in (".py", "/__init__.py")]


def _unwrapped(words: shell.Words) -> tuple[dict[str, str], shell.Words]:
    """The variables that a command sets, and the command without what only runs it."""
    env, words = {}, list(words)
    while words:
        if assigned := re.fullmatch(shell.ASSIGNMENT, words[0], re.DOTALL):
            env[assigned[1]] = assigned[2]
        elif words[0] in RUNNERS and words[1:2] == ["run"]:
            del words[1]
            while words[1:] and words[1].startswith("-"):
                del words[1 : 3 if words[1] in TAKES_VALUE else 2]
        elif re.search(r"wait[-_]for", words[0]) and "--" in words:
            del words[: words.index("--")]
        elif words[:2] == ["newrelic-admin", "run-program"]:
            del words[0]
        elif words[0].rpartition("/")[2] not in WRAPPERS:
            break
        del words[0]
    return env, words
