"""What a project is made of, as far as every part of its plan needs to know."""

from functools import cached_property

from reflexbox.images.catalog import BASE, Toolchain
from reflexbox.plan import (
    declared,
    installers,
    languages,
    node,
)
from reflexbox.plan.adapting import PROGRAMS, SERVERS, Adapter
from reflexbox.plan.ecosystems import RUNNABLE
from reflexbox.plan.files import Files, around
from reflexbox.plan.findings import Findings, known
from reflexbox.plan.languages import Part
from reflexbox.plan.model import Fact, Launch
from reflexbox.plan.own import Own
from reflexbox.plan.python import conventions, limits
from reflexbox.plan.python.needs import Needs
from reflexbox.plan.python.settings import Settings


class Makeup:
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
