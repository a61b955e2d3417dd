"""Puts the plan together: flags first, then reflexbox.toml, what the project declares, and its conventions."""

import posixpath
from dataclasses import replace
from functools import partial

from reflexbox.images.services import Server
from reflexbox.plan import (
    installers,
    starting,
    surroundings,
    testing,
    versions,
)
from reflexbox.plan.ecosystems import FOREIGN
from reflexbox.plan.files import Files, table
from reflexbox.plan.findings import Candidate, Rank, known
from reflexbox.plan.languages import Part
from reflexbox.plan.makeup import Makeup
from reflexbox.plan.model import Fact, Install, Launch, Plan, Start, Step, Tool
from reflexbox.plan.python import conventions, installing, limits
from reflexbox.plan.python import testing as python_testing
from reflexbox.plan.python.needs import inline_metadata

SETUP = "the setup command"
NO_START = "Cannot tell how to start this folder. Name a file in it, or use --command."
UNSUPPORTED = (*(name for each in FOREIGN.values() for name in each.manifests), "deno.json*", "bun.lock*", "pixi.toml")
PYTHON_LISTS = ("*requirements*.txt", "requirements/*.txt", "Pipfile", "environment.y*ml")
MAX_PACKAGES = 60
EQUIPMENT = ("tools", "packages", "installs", "limits", "services", "env")


def make(files: Files, launch: Launch) -> Plan:
    """A file or a command that runs in place of the app keeps what the app had, as it would in the shell."""
    plan = Planner(files, launch).plan()
    if not launch.in_place_of or (plan.start and plan.start.inferred) or inline_metadata(files, launch.entry or ""):
        return plan
    usual = Planner(files, replace(launch, **launch.in_place_of)).plan()
    return replace(plan, **{name: getattr(usual, name) for name in EQUIPMENT}) if _equips(usual, plan) else plan


def _equips(usual: Plan, plan: Plan) -> bool:
    has, needs = ({(install.language, install.folder) for install in each.installs} for each in (usual, plan))
    ours, wanted = usual.tools[0], plan.tools[0]
    is_other_version = wanted.firm and wanted.version not in (None, ours.version) and not wanted.choices
    return ours.language == wanted.language and needs <= has and not is_other_version


class Planner(Makeup):
    def plan(self) -> Plan:
        found, launch = self.found, self.launch
        if "python" in self.choices:
            conventions.scripts(found, self.needs)
        chosen, others = self._start()
        declaring = (each.env for each in found.starts if each.rank == Rank.COMPOSE)
        offered = found.env | (chosen.env if chosen and chosen.env else next(declaring, {}))
        running = surroundings.running(self, chosen, offered)
        test = self._test()
        undecided = not chosen and len([each for each in others if each.rank < Rank.NEVER]) > 1
        start = chosen.start if chosen else None
        env, prepare = surroundings.setting(self, chosen, offered)
        has_broker = any(
            not Server.named(each.value).entry["variable"].startswith(("DATABASE", "MONGO")) for each in found.running
        )
        processes = starting.beside(start, others, has_broker=has_broker) if start and start.inferred else []
        installs = self._installs(start, test)
        library = bool(test or self.needs.packaged or self.part.language in ("go", "rust", "dotnet") or others)
        dated = [Fact(f"releases after {launch.as_of}", limits.LAST_COMMIT)] if launch.as_of else []
        trouble = None
        if undecided:
            listed = "; ".join(f"`{each.start.line}`" for each in others if each.rank == others[0].rank)
            trouble = f"Several starts are likely. Choose one with --command: {listed}."
        elif not start and (launch.entry or launch.command) and (not library or self._is_web_app()):
            trouble = "".join(f"{fact.source} {fact.value}. " for fact in self.files.unreadable.values()) + NO_START
        for name in self.files.find(self.part.folder, *UNSUPPORTED):
            found.leave(name, "Reflexbox has no installer for it: see --setup and --image")
        return Plan(
            tools=[self._tool(part) for part in self.parts],
            packages=self._packages(),
            installs=installs,
            limits=[*limits.on_packages(self.bounds), *dated] if launch.setup is None else [],
            services=running,
            env=env,
            prepare=prepare,
            start=start,
            other_starts=[each.start for each in others],
            test=test,
            trouble=trouble,
            undecided=undecided,
            unused=list(dict.fromkeys(found.unused)),
            unreadable=list(self.files.unreadable.values()),
            processes=processes,
        )

    def _start(self) -> tuple[Candidate | None, list[Candidate]]:
        launch = self.launch
        folder = launch.cwd if self.names_file else self.place
        if self.names_file and not launch.command:
            start = Start(posixpath.relpath(f"/{self.place}", f"/{folder}"), "the entry", folder, entry=self.place)
            return Candidate(Rank.USUAL, replace(start, inferred=False)), []
        if not (launch.entry or launch.command):
            return None, []
        found = starting.candidates(self.found, self.adapter, self.part, self.needs)
        if launch.command:
            source = self.own.source("command", launch.command)
            if listed := next((each for each in found if each.start.line == launch.command and folder == "."), None):
                return replace(listed, start=replace(listed.start, source=source)), []
            return Candidate(Rank.USUAL, Start(launch.command, source, folder, inferred=False)), []
        if not found or found[0].rank == Rank.NEVER:
            return None, found
        best, *rest = found
        tied = rest and Rank.CONVENTION <= best.rank == rest[0].rank and best.start.serves == rest[0].start.serves
        if tied and best.rank == Rank.WORKER and self.needs.packaged and not best.start.serves:
            return None, [replace(each, rank=Rank.NEVER) for each in found]  # a library's examples
        if tied and best.rank != Rank.PRODUCTION and not (best.start.entry and not best.start.inferred):
            return None, found
        return best, rest

    def _test(self) -> Step | None:
        if self.launch.test is not None:
            return Step(self.launch.test, self.own.source("test", self.launch.test)) if self.launch.test else None
        choice = self.choices[self.part.language]
        if self.names_file and not choice:
            return None  # a lone script, whose start should not wait for a walk of the folder
        part = replace(self.part, folder=choice.folder) if choice and self.names_file else self.part
        return testing.command(self.found, self.adapter, part, self.needs)

    def _installs(self, start: Start | None, test: Step | None) -> list[Install]:
        if (setup := self.launch.setup) is not None:
            own = Install(
                SETUP, self.part.language, ".", setup, self.own.source("setup", setup), [], self.needs.asks_git
            )
            return [own] if setup.strip() else []
        installs = []
        for language, choice in self.choices.items():
            if language == "python":
                installs += self._python_install(choice, start, test)
            elif choice and not installers.is_vendored(self.files, choice):
                installs.append(Install(choice.row["name"], language, choice.folder, choice.row["run"], choice.source))
        return installs

    def _python_install(
        self, choice: installers.Choice | None, start: Start | None, test: Step | None
    ) -> list[Install]:
        needs, inferred = self.needs, bool(start and start.inferred)
        if choice or inferred or (self.launch.entry and not start):
            needs.read_jobs(self.found)
            names = needs.names(development=True)
            implied = python_testing.packages(needs, test.command) if test else []
            if start and inferred:
                implied += conventions.packages(start.command, has_manifest=bool(choice))
            needs.wanted.append([name for name in implied if name not in names])
        if not (choice or needs.needed or any(needs.wanted)):
            return []
        used = installing.files_used(needs)
        for name in self.files.find(needs.folder, *PYTHON_LISTS):
            if not (choice and name == choice.manifest) and name.removeprefix(f"{needs.folder}/") not in used:
                self.found.leave(name, "its packages: --setup can install them")
        row = choice.row if choice else {"name": "uv pip"}
        source = choice.source if choice else self.part.source
        bounds = limits.on_packages(self.bounds)
        return [installing.install(needs, row["name"], row.get("run", ""), source, bounds, self.launch.as_of)]

    def _tool(self, part: Part) -> Tool:
        asked, name = self.asked.get(part.language, (None, ""))
        if asked and asked.version:
            return Tool(part.language, asked.version, self.own.source("toolchain", name))
        if self.launch.image:
            return Tool(part.language, None, "--image")
        place = self.place if self.names_file and part is self.part else part.folder
        ceiling = limits.ceiling(self.bounds) if part.language == "python" else None
        wanted = partial(versions.wanted, self.files, place, part.language, self.found.versions.get(part.language))
        if (tool := wanted(ceiling)).choices and self.launch.as_of:  # no file names a version that is sure to work
            tool = wanted(limits.ceiling([*self.bounds, limits.of_its_time(self.launch.as_of)]))
        return replace(tool, source=tool.source or part.source, firm=bool(asked) or (tool.firm and part is self.part))

    def _packages(self) -> list[Fact]:
        named = [Fact(name, self.own.source("packages", name)) for name in self.launch.packages]
        implied = [
            Fact(f"{package}?", source)
            for language, names in self.dependencies.items()
            for name, source in names.items()
            for package in table(known(), "packages", language).get(name, "").split()
        ]
        unique: dict[str, Fact] = {}
        for fact in [*named, *([] if self.launch.image else [*implied, *self.found.packages][:MAX_PACKAGES])]:
            unique.setdefault(fact.value.rstrip("?"), fact)
        return list(unique.values())

    def _is_web_app(self) -> bool:
        frameworks = {"django", "flask", "fastapi", "streamlit"} & self.needs.names().keys()
        return bool(frameworks and not self.needs.packaged)
