"""A Dockerfile: its base image, Debian packages, variables and command. It is never built."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from reflexbox.plan import shell
from reflexbox.plan.files import Files, join
from reflexbox.plan.findings import Declared, Findings, Rank, known
from reflexbox.plan.model import Fact

NAMES = ("Dockerfile.dev", "dev.Dockerfile", "Dockerfile.local", "Dockerfile", "dockerfile", "Containerfile")
DEVELOPMENT = ("dev", "develop", "development", "local")
MAX_INSTRUCTIONS = 500


@dataclass
class Stage:
    env: dict[str, Fact] = field(default_factory=dict)
    entrypoint: str = ""
    command: str = ""
    source: str = ""
    """Of whichever of those two came last."""
    exposes: bool = False
    workdir: str = "/"
    inside: str = "."
    """The folder of the project that it went on into, after its last copy of all of it."""
    copies: list[tuple[str, str]] = field(default_factory=list)
    """What it copies from the project, and where to."""

    def folder(self, files: Files, context: str) -> str:
        """The project's that stands for its working folder."""
        here = sorted(join(context, origin) for origin, target in self.copies if target == self.workdir)
        places = [place for place in here if files.is_folder(place)][:1]
        return next(filter(files.is_folder, [*places, join(context, self.inside)]), context)


def read(found: Findings, folder: str) -> None:
    if name := found.files.first(folder, *NAMES):
        stage = read_stage(found, name)
        if line := command_of(stage.entrypoint, stage.command):
            place = stage.folder(found.files, folder)
            found.starts.append(Declared(Rank.DOCKERFILE, line, stage.source, place, stage.env, serves=stage.exposes))


def command_of(entrypoint: str, command: str) -> str:
    """An entry point that is a script nearly always ends by running the command, after work for the container."""
    if entrypoint and command and re.search(r"(?i)entry|\.sh$|^\S*(tini|init)\b", entrypoint):
        return entrypoint if re.fullmatch(r"[\w-]+", command) else command
    return " ".join(filter(None, [entrypoint, command]))


def read_stage(found: Findings, name: str, target: str = "") -> Stage:
    """The target, else the stage for development, else the last. Versions and packages count from every stage."""
    stages: dict[str, Stage] = {}
    stage, arguments = Stage(), dict[str, str]()
    for keyword, rest, source in _instructions(found.files, name):
        values = arguments | {key: fact.value for key, fact in stage.env.items()}
        words = [shell.unquoted(word) for words, _ in shell.split(shell.expanded(rest, values)) for word in words]
        words = [word for word in words if not word.startswith("--")]
        if keyword == "FROM" and words:
            base = stages.get(words[0].lower(), Stage())
            stage = stages[words[2].lower() if words[2:] else ""] = replace(
                base, env=dict(base.env), copies=[*base.copies]
            )
            note_image(found, words[0], source)
            if official := re.match(r"python:(\d[\d.]*)", words[0]):  # which sets it, and apps show it
                found.env.setdefault("PYTHON_VERSION", Fact(official[1], source))
        elif keyword == "ARG":
            arguments |= {key: value for key, _, value in (word.partition("=") for word in words) if value}
        elif keyword == "ENV" and words:
            pairs = words if "=" in words[0] else [f"{words[0]}={' '.join(words[1:])}"]
            stage.env |= {key: Fact(value, source) for key, _, value in (pair.partition("=") for pair in pairs)}
        elif keyword == "WORKDIR" and words:
            before, stage.workdir = stage.workdir, join(stage.workdir, words[0])
            stage.inside = stage.workdir.removeprefix(f"{before}/") if stage.workdir.startswith(f"{before}/") else "."
        elif keyword in ("COPY", "ADD") and words:
            stage.inside = "." if words[0] in (".", "./") else stage.inside
            if len(words) == 2 and "--from" not in rest:
                stage.copies.append((words[0], join(stage.workdir, words[1])))
        elif keyword == "RUN":
            note_packages(found, rest, source)
        elif keyword == "EXPOSE":
            stage.exposes = True
        elif keyword == "CMD":
            stage.command, stage.source = _command(rest), source
        elif keyword == "ENTRYPOINT":
            stage.entrypoint, stage.source = _command(rest), source
    wanted = (stages[key] for key in (target.lower(), *DEVELOPMENT) if key and key in stages and stages[key].command)
    return next(wanted, stage)


def note_image(found: Findings, image: str, source: str) -> None:
    if version := re.search(r"(?:^|/)python:(?:\d-)?(\d\.\d+)|[:-]python(\d\.\d+)", image):
        found.versions.setdefault("python", Fact(version[1] or version[2], source))
    elif version := re.search(r"(?:^|[/-])node:(?:\d-)?(\d\d)", image):
        found.versions.setdefault("node", Fact(version[1], source))


def note_packages(found: Findings, script: str, source: str) -> None:
    debian, left = known()["debian"], []
    for words, _ in shell.split(script):
        if {"apt", "apt-get"} & {*words} and "install" in words:
            for word in words[words.index("install") + 1 :]:
                name = word.partition("=")[0]
                if re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", name) and not re.fullmatch(debian["present"], name):
                    if re.fullmatch(debian["wanted"], name):
                        found.packages.append(Fact(f"{name}?", source))
                    else:
                        left.append(name)
    if left:
        found.leave(source, f"Debian's {', '.join(left[:20])}: --package adds one")


def _instructions(files: Files, name: str) -> Iterator[tuple[str, str, str]]:
    pending, first, count = "", 0, 0
    for number, line in enumerate(files.text(name).splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        first = first if pending else number
        pending = f"{pending} {line.strip().removesuffix(chr(92))}"[: shell.MAX_LINE]
        if not line.rstrip().endswith("\\"):
            if (count := count + 1) > MAX_INSTRUCTIONS:
                files.refuse(name, f"has over {MAX_INSTRUCTIONS} instructions", first)
                return
            keyword, _, rest = pending.strip().replace("\t", " ").partition(" ")
            yield keyword.upper(), rest.strip(), f"{name}:{first}"
            pending = ""


def _command(text: str) -> str:
    with suppress(ValueError, RecursionError):
        return shell.as_line(json.loads(text))
    return text
