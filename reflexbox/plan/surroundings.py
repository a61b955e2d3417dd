"""What a start needs round it: its services, its variables, and the steps before it."""

import re
from dataclasses import replace

from reflexbox.images.services import Server
from reflexbox.plan import (
    environment,
    leads,
    node,
    services,
)
from reflexbox.plan.findings import Candidate
from reflexbox.plan.makeup import Makeup
from reflexbox.plan.model import Fact, Service, Start, Step
from reflexbox.plan.python import conventions, preparing
from reflexbox.plan.python import testing as python_testing
from reflexbox.plan.python.requirements import name_of
from reflexbox.plan.python.settings import Settings


def running(project: Makeup, chosen: Candidate | None, offered: dict[str, Fact]) -> list[Service]:
    language, names = project.part.language, dict[str, str]()
    for each in project.dependencies.values():
        names |= each
    needed = project.needs.names() if language == "python" else project.dependencies.get("node", {})
    lines = project.needs.lines(development=True) if language == "python" else {}
    if language == "python" and not chosen:  # an app may well do without the servers that its CI tries it on
        lines = {line: "" for group in project.needs.of_jobs(project.found) for line in group} | lines
    for line, source in lines.items():
        extras = re.findall(r"[\w-]+", line.partition("[")[2].partition("]")[0])
        names = dict.fromkeys(filter(None, [name_of(line), *extras]), source) | names
    knows_drivers = (language in ("python", "node") and names and not project.launch.setup) or project.names_file
    chooser = services.Chooser(
        project.found, project.launch, project.part.folder, offered, names if knows_drivers else None
    )
    asked = [Fact(name, "--service") for name in project.launch.services]
    is_app = chosen and (chosen.start.inferred or chosen.start.serves) and not project.names_file
    is_tested = (
        not chosen
        and project.launch.entry
        and any(re.search(python_testing.TEST_FILE, name) for name in project.files.below(project.part.folder))
    )
    wanted = chooser.choose(asked, project.own.services, needed if is_app or is_tested else {})
    project.found.running = [each for each in wanted if each.source == "--service" or chooser.has_driver(each)]
    return wanted


def _to_services(project: Makeup, offered: dict[str, Fact], folder: str) -> dict[str, Fact]:
    """The project's own variables for them, and the usual one for a service that none leads to."""
    found = project.found
    if not found.running:
        return {}
    env = environment.usable(found, project.adapter, environment.for_services(found, offered), folder)
    read = project.settings.without_default() if project.part.language == "python" else None
    for service in found.running:
        server = Server.named(service.value)
        name = server.entry["variable"]
        if name not in env and (read is None or name in read or service.source == "--service"):
            env[name] = Fact(leads.url(service.leads, server.kind), service.source)
        for name in sorted({*(read or ())} - env.keys()):
            if (value := leads.value_for(name, service.leads, server.kind)) is not None:
                env[name] = Fact(value, service.source)
    if read:
        for name in project.settings.after_scheme() & env.keys():
            env[name] = replace(env[name], value=env[name].value.split("://")[-1])
    return env


def setting(project: Makeup, chosen: Candidate | None, offered: dict[str, Fact]) -> tuple[dict[str, Fact], list[Step]]:
    """The variables and the steps. A start that a person named gets only those that a person named."""
    env, prepare = dict[str, Fact](), list[Step]()
    if chosen and chosen.start.inferred:
        plain = replace(chosen, env=project.found.env | environment.for_development(chosen.env))
        if project.part.language == "python":
            plain = preparing.completed(project.found, project.adapter, project.needs, project.part.folder, plain)
        env = environment.usable(project.found, project.adapter, plain.env, chosen.start.folder)
        assets = [
            step
            for part in project.others
            if part.language == "node"
            for step in node.assets(project.files, part.folder)
        ]
        prepare = [*assets, *plain.prepare]
    elif chosen:
        env, prepare = _indispensable(project, chosen)
        if left := next((fact for name, fact in project.found.env.items() if name not in env), None):
            why = "its variables, since the start was not inferred: see --env-file"
            project.found.leave(left.source.rpartition(":")[0], why)
    env |= _to_services(project, offered, chosen.start.folder if chosen else project.part.folder)
    if chosen and project.part.language == "python" and (chosen.start.inferred or chosen.start.entry):
        env = _still_required(project, chosen.start) | env
    env = preparing.with_drivers(project.needs, env) if project.part.language == "python" else env
    env |= {name: Fact(value, project.own.source("env", value)) for name, value in project.launch.variables.items()}
    if project.launch.prepare is not None:
        prepare = [
            Step(command, project.own.source("prepare", command), asked=True) for command in project.launch.prepare
        ]
    return env, prepare


def _indispensable(project: Makeup, chosen: Candidate) -> tuple[dict[str, Fact], list[Step]]:
    """A folder's usual Python entry gets only what it would fail without. A web app's is its tables too."""
    start, files = chosen.start, project.files
    if project.names_file or not start.entry or project.part.language != "python":
        return {}, []
    settings = Settings(files, start.folder, [start.entry])
    wanted = {*settings.required()}
    chosen = replace(chosen, env=settings.stand_ins() | project.found.env)
    if conventions.WEB & project.needs.names().keys():
        chosen = preparing.completed(project.found, project.adapter, project.needs, project.part.folder, chosen)
        wanted |= Settings(files, start.folder, [start.entry, *project.settings.entries]).without_default()
        wanted |= {"FLASK_APP"} if chosen.prepare else set()
    usable = environment.usable(project.found, project.adapter, chosen.env, start.folder)
    return {name: fact for name, fact in usable.items() if name in wanted}, chosen.prepare


def _still_required(project: Makeup, start: Start) -> dict[str, Fact]:
    """What the settings raise an error without, from any file that has it, even as an example's placeholder."""
    if project.names_file:
        return {}
    found, offered = project.found, dict[str, Fact]()
    for each in reversed([*found.starts, *found.tests]):
        offered |= each.env
    required = project.settings.required()
    offered = {name: fact for name, fact in (offered | found.env).items() if name in required}
    usable = environment.usable(replace(found, unused=[]), project.adapter, offered, start.folder)
    stand_ins = project.settings.stand_ins()
    blanks = project.settings.blanks() if start.inferred or start.serves else {}
    return (
        blanks
        | environment.placeholders(offered)
        | {name: fact for name, fact in blanks.items() if fact.value}  # no placeholder is of their type
        | {name: stand_ins[name] for name in required if name in stand_ins}
        | usable
    )
