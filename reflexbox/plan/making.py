"""Puts the plan together: flags first, then reflexbox.toml, what the project declares, and its conventions."""

import posixpath
import re
from dataclasses import replace
from functools import cached_property, partial

from reflexbox.images.catalog import BASE, Toolchain
from reflexbox.images.services import Server
from reflexbox.plan import (
    declared,
    environment,
    installers,
    languages,
    leads,
    node,
    services,
    starting,
    testing,
    versions,
)
from reflexbox.plan.adapting import PROGRAMS, SERVERS, Adapter
from reflexbox.plan.ecosystems import FOREIGN, RUNNABLE
from reflexbox.plan.files import Files, around, table
from reflexbox.plan.findings import Candidate, Findings, Rank, known
from reflexbox.plan.languages import Part
from reflexbox.plan.model import Fact, Install, Launch, Plan, Service, Start, Step, Tool
from reflexbox.plan.own import Own
from reflexbox.plan.python import conventions, installing, limits, preparing
from reflexbox.plan.python import testing as python_testing
from reflexbox.plan.python.needs import Needs, inline_metadata
from reflexbox.plan.python.requirements import name_of
from reflexbox.plan.python.settings import Settings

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


class Planner:
    def __init__(self, files: Files, launch: Launch) -> None:
        self.files, self.found = files, Findings(files, launch.given)
        self.own = Own(files, launch)
        self.launch = launch = self.own.launch
        self.place = launch.entry or launch.cwd
        self.names_file = files.is_file(self.place)
        self.asked = {each.language: (each, name) for name in launch.toolchains if (each := Toolchain.named(name))}
        preferred = next(iter(self.asked), None) if len(self.asked) > 1 or launch.command else None
        self.part = languages.main(files, launch, preferred)
        self.others = [] if self.names_file else languages.others(self.found, self.part, self.place)
        for language, (_, name) in self.asked.items():
            if language not in (BASE, *(part.language for part in self.parts)):
                self.others.append(Part(language, self.part.folder, self.own.source("toolchain", name)))
        self.folders = around(self.part.folder)
        declared.read(self.found, self.folders)

    @property
    def parts(self) -> list[Part]:
        return [self.part, *self.others]

    @cached_property
    def choices(self) -> dict[str, installers.Choice | None]:
        return {part.language: installers.choose(self.files, part.language, part.folder) for part in self.parts}

    @cached_property
    def needs(self) -> Needs:
        choice = self.choices.get("python")
        needs = Needs(self.files, choice.folder if choice else self.part.folder)
        if choice:
            needs.read(choice.manifest)
        if self.names_file and self.part.language == "python":
            needs.read_script(self.place)
        return needs

    @cached_property
    def bounds(self) -> list[Fact]:
        return limits.bounds(self.needs) if "python" in self.choices else []

    @cached_property
    def dependencies(self) -> dict[str, dict[str, str]]:
        """By language, each name with its source."""
        found = {"python": self.needs.names(development=True)} if "python" in self.choices else {}
        for part in self.parts:
            if part.language == "node":
                found["node"] = node.dependencies(self.files, part.folder)
            elif part.language == "rust" and (choice := self.choices["rust"]):
                listed = {package.name for package in RUNNABLE["rust"].read(self.files, choice.manifest)}
                names = (name for name in known()["packages"]["rust"] if name in listed)
                found["rust"] = {name: self.files.cite(choice.manifest, name) for name in names}
        return found

    @cached_property
    def adapter(self) -> Adapter:
        programs = {program for part in self.parts for program in PROGRAMS.get(part.language, ())}
        programs |= {name for names in self.dependencies.values() for name in names}
        if "python" in self.choices:
            programs |= {*SERVERS, *self.needs.scripts, "flask", "alembic", "django-admin", "pybabel", "coverage"}
        return Adapter(self.files, programs - {""})

    @cached_property
    def settings(self) -> Settings:
        entries = [] if self.names_file else conventions.first_read(self.files, self.part.folder)
        return Settings(self.files, self.part.folder, entries)

    def plan(self) -> Plan:
        found, launch = self.found, self.launch
        if "python" in self.choices:
            conventions.scripts(found, self.needs)
        chosen, others = self._start()
        declaring = (each.env for each in found.starts if each.rank == Rank.COMPOSE)
        offered = found.env | (chosen.env if chosen and chosen.env else next(declaring, {}))
        running = self._services(chosen, offered)
        test = self._test()
        undecided = not chosen and len([each for each in others if each.rank < Rank.NEVER]) > 1
        start = chosen.start if chosen else None
        env, prepare = self._setting(chosen, offered)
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

    def _services(self, chosen: Candidate | None, offered: dict[str, Fact]) -> list[Service]:
        language, names = self.part.language, dict[str, str]()
        for each in self.dependencies.values():
            names |= each
        needed = self.needs.names() if language == "python" else self.dependencies.get("node", {})
        lines = self.needs.lines(development=True) if language == "python" else {}
        if language == "python" and not chosen:  # an app may well do without the servers that its CI tries it on
            lines = {line: "" for group in self.needs.of_jobs(self.found) for line in group} | lines
        for line, source in lines.items():
            extras = re.findall(r"[\w-]+", line.partition("[")[2].partition("]")[0])
            names = dict.fromkeys(filter(None, [name_of(line), *extras]), source) | names
        knows_drivers = (language in ("python", "node") and names and not self.launch.setup) or self.names_file
        chooser = services.Chooser(self.found, self.launch, self.part.folder, offered, names if knows_drivers else None)
        asked = [Fact(name, "--service") for name in self.launch.services]
        is_app = chosen and (chosen.start.inferred or chosen.start.serves) and not self.names_file
        is_tested = (
            not chosen
            and self.launch.entry
            and any(re.search(python_testing.TEST_FILE, name) for name in self.files.below(self.part.folder))
        )
        running = chooser.choose(asked, self.own.services, needed if is_app or is_tested else {})
        self.found.running = [each for each in running if each.source == "--service" or chooser.has_driver(each)]
        return running

    def _to_services(self, offered: dict[str, Fact], folder: str) -> dict[str, Fact]:
        """The project's own variables for them, and the usual one for a service that none leads to."""
        found = self.found
        if not found.running:
            return {}
        env = environment.usable(found, self.adapter, environment.for_services(found, offered), folder)
        read = self.settings.without_default() if self.part.language == "python" else None
        for service in found.running:
            server = Server.named(service.value)
            name = server.entry["variable"]
            if name not in env and (read is None or name in read or service.source == "--service"):
                env[name] = Fact(leads.url(service.leads, server.kind), service.source)
            for name in sorted({*(read or ())} - env.keys()):
                if (value := leads.value_for(name, service.leads, server.kind)) is not None:
                    env[name] = Fact(value, service.source)
        if read:
            for name in self.settings.after_scheme() & env.keys():
                env[name] = replace(env[name], value=env[name].value.split("://")[-1])
        return env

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

    def _setting(self, chosen: Candidate | None, offered: dict[str, Fact]) -> tuple[dict[str, Fact], list[Step]]:
        """The variables and the steps. A start that a person named gets only those that a person named."""
        env, prepare = dict[str, Fact](), list[Step]()
        if chosen and chosen.start.inferred:
            plain = replace(chosen, env=self.found.env | environment.for_development(chosen.env))
            if self.part.language == "python":
                plain = preparing.completed(self.found, self.adapter, self.needs, self.part.folder, plain)
            env = environment.usable(self.found, self.adapter, plain.env, chosen.start.folder)
            assets = [
                step for part in self.others if part.language == "node" for step in node.assets(self.files, part.folder)
            ]
            prepare = [*assets, *plain.prepare]
        elif chosen:
            env, prepare = self._indispensable(chosen)
            if left := next((fact for name, fact in self.found.env.items() if name not in env), None):
                why = "its variables, since the start was not inferred: see --env-file"
                self.found.leave(left.source.rpartition(":")[0], why)
        env |= self._to_services(offered, chosen.start.folder if chosen else self.part.folder)
        if chosen and self.part.language == "python" and (chosen.start.inferred or chosen.start.entry):
            env = self._still_required(chosen.start) | env
        env = preparing.with_drivers(self.needs, env) if self.part.language == "python" else env
        env |= {name: Fact(value, self.own.source("env", value)) for name, value in self.launch.variables.items()}
        if self.launch.prepare is not None:
            prepare = [
                Step(command, self.own.source("prepare", command), asked=True) for command in self.launch.prepare
            ]
        return env, prepare

    def _indispensable(self, chosen: Candidate) -> tuple[dict[str, Fact], list[Step]]:
        """A folder's usual Python entry gets only what it would fail without. A web app's is its tables too."""
        start, files = chosen.start, self.files
        if self.names_file or not start.entry or self.part.language != "python":
            return {}, []
        settings = Settings(files, start.folder, [start.entry])
        wanted = {*settings.required()}
        chosen = replace(chosen, env=settings.stand_ins() | self.found.env)
        if conventions.WEB & self.needs.names().keys():
            chosen = preparing.completed(self.found, self.adapter, self.needs, self.part.folder, chosen)
            wanted |= Settings(files, start.folder, [start.entry, *self.settings.entries]).without_default()
            wanted |= {"FLASK_APP"} if chosen.prepare else set()
        usable = environment.usable(self.found, self.adapter, chosen.env, start.folder)
        return {name: fact for name, fact in usable.items() if name in wanted}, chosen.prepare

    def _still_required(self, start: Start) -> dict[str, Fact]:
        """What the settings raise an error without, from any file that has it, even as an example's placeholder."""
        if self.names_file:
            return {}
        found, offered = self.found, dict[str, Fact]()
        for each in reversed([*found.starts, *found.tests]):
            offered |= each.env
        required = self.settings.required()
        offered = {name: fact for name, fact in (offered | found.env).items() if name in required}
        usable = environment.usable(replace(found, unused=[]), self.adapter, offered, start.folder)
        stand_ins = self.settings.stand_ins()
        blanks = self.settings.blanks() if start.inferred or start.serves else {}
        return (
            blanks
            | environment.placeholders(offered)
            | {name: fact for name, fact in blanks.items() if fact.value}  # no placeholder is of their type
            | {name: stand_ins[name] for name in required if name in stand_ins}
            | usable
        )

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
