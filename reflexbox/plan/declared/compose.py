"""A Compose file: the containers that are built from the project are starts, and the others are services."""

import posixpath
import re
from dataclasses import replace
from functools import partial

from reflexbox.images.services import catalogue, kind_of
from reflexbox.plan import leads, shell
from reflexbox.plan.declared import dockerfile, variables
from reflexbox.plan.environment import UNSET
from reflexbox.plan.files import Files, Table, items, join, parent, string, strings, table, within
from reflexbox.plan.findings import Declared, Findings, Rank, known
from reflexbox.plan.model import Fact, Lead, Service
from reflexbox.plan.services import YOUR_OWN

BASES = ("compose.y*ml", "docker-compose.y*ml")
VARIANTS = [f"*compose[.-]{word}.y*ml" for word in ("override", "dev", "development", "local")]
ELSEWHERE = [f"{folder}/{name}" for folder in ("docker", ".docker", "dev") for name in (*VARIANTS, *BASES)]
MAX_SERVICES, MAX_VARIABLES = 50, 200
Layers = list[tuple[str, Table]]
"""What each file says of one container."""


def read(found: Findings, folder: str) -> None:
    files = found.files
    names = [*files.find(folder, *BASES)[:1], *files.find(folder, *VARIANTS, "local.yml")[:1]]
    for other in files.find(folder, "compose*.y*ml", "docker-compose*.y*ml"):
        if other not in names:
            found.leave(other, "it is not the one for development")
    read_files(found, names)
    if not names:
        read_files(found, files.find(folder, *ELSEWHERE)[:1], starts=False)


def read_files(found: Findings, names: list[str], *, starts: bool = True) -> None:
    """Each overrides those before it."""
    containers: dict[str, Layers] = {}
    for name in [*(other for each in names for other in _included(found.files, each)), *names]:
        for key in list(table(found.files.yaml(name), "services"))[:MAX_SERVICES]:
            containers.setdefault(key, []).extend(_extended(found.files, name, key))
    found.hosts |= containers.keys()
    builders = {
        string(layer, "image"): (name, {"build": layer["build"]})
        for layers in containers.values()
        for name, layer in layers
        if "build" in layer and string(layer, "image")
    }
    for key, layers in containers.items():
        if not _read_service(found, key, layers) and starts:
            shared = [builders[image] for _, layer in layers if (image := string(layer, "image")) in builders]
            _read_container(found, key, [*shared, *layers])
    _put_jobs_first(found, containers)


def _put_jobs_first(found: Findings, containers: dict[str, Layers]) -> None:
    """A container that must have ended before another starts is a step of that one, and no start."""
    own = {each.name: each for each in found.starts if each.rank == Rank.COMPOSE and each.name in containers}
    for key, start in own.items():
        for name, need in (each for _, layer in containers[key] for each in table(layer, "depends_on").items()):
            job = own.get(name)
            if job and job.folder == start.folder and string(need, "condition") == "service_completed_successfully":
                start.before.append(Fact(job.line, job.source))
                found.starts[:] = [each for each in found.starts if each is not job]


def service_of(found: Findings, image: str, source: str, env: dict[str, str], ports: list[str]) -> Service | None:
    """The service in a container of that image, if it is one that a sandbox can run."""
    name, _, tag = image.rpartition("/")[2].partition("@")[0].partition(":")
    if not (kind := kind_of("images", name)):
        if re.fullmatch(known()["services"]["others"], name):
            found.leave(source, f"{name}: Reflexbox cannot run it. {YOUR_OWN}")
        return None
    version = re.search(r"pg(\d\d)", tag) or re.match(r"(\d{1,4})(?!\d)", tag)
    published = (re.search(rf"(\d{{1,5}}):{catalogue()[kind]['port']}\b", port) for port in ports)
    ways = [*leads.of_container(env, kind), *(Lead(port=int(port[1])) for port in published if port)]
    name = name if re.fullmatch("[a-z]+", name) else kind
    return Service(f"{name}@{version[1]}" if version else name, source, ways, env=env)


def _included(files: Files, name: str) -> list[str]:
    paths = (strings({"path": each} | table(each), "path") for each in items(files.yaml(name), "include")[:10])
    return [join(parent(name), path) for each in paths for path in each[:10]]


def _extended(files: Files, name: str, key: str, depth: int = 0) -> Layers:
    own = table(files.yaml(name), "services", key)
    base = string(own, "extends") or string(own, "extends", "service")
    other = join(parent(name), string(own, "extends", "file")) if string(own, "extends", "file") else name
    return [*(_extended(files, other, base, depth + 1) if base and depth < 5 else ()), (name, own)]


def _values(found: Findings) -> dict[str, str]:
    """For `${NAME}`."""
    return {name: fact.value for name, fact in found.env.items()} | {name: f"«{name}»" for name in found.given}


def _cite(files: Files, key: str, layers: Layers, field: str) -> str:
    name = next((name for name, layer in reversed(layers) if field in layer), layers[0][0])
    return files.cite(name, _heading(files, name, key), f"{field}:")


def _is_off(found: Findings, container: Table) -> bool:
    active = re.findall(r"[\w.*-]+", found.env.get("COMPOSE_PROFILES", Fact("", "")).value)
    return bool(profiles := strings(container, "profiles")) and not {*profiles, "*"} & {*active}


def _read_service(found: Findings, key: str, layers: Layers) -> bool:
    files, values, folder = found.files, _values(found), parent(layers[-1][0])
    container = {name: value for _, layer in layers for name, value in layer.items()}
    image, source = shell.expanded(string(container, "image"), values), _cite(files, key, layers, "image")
    if "build" in container:
        context = join(folder, string(container, "build") or string(container, "build", "context") or ".")
        recipe = files.text(join(context, string(container, "build", "dockerfile") or "Dockerfile"))
        image = [image, *re.findall(r"(?mi)^FROM +(?:--\S+ +)?(\S+)", recipe)][-1]
    env = {name: fact.value for name, fact in _environment(files, key, layers, values).items()}
    env = {name: value for name, value in env.items() if not re.search(UNSET, value)}
    command = shell.expanded(shell.as_line(container.get("command")), values)
    if password := re.search(r"--requirepass[ =]+(\S+)", command):
        env["REDIS_PASSWORD"] = shell.unquoted(password[1])
    ports = [shell.expanded(port, values) for _, layer in layers for port in _pairs(layer, "ports", "published")]
    if not (service := service_of(found, image, source, env, ports)):
        return bool(re.fullmatch(known()["services"]["others"], image.rpartition("/")[2].partition(":")[0]))
    if _is_off(found, container):
        found.leave(source, f"the container {key}: its profile is off. --service runs it")
        return True
    aliases = (alias for network in table(container, "networks").values() for alias in strings(network, "aliases"))
    hosts = [key, *strings(container, "container_name"), *strings(container, "hostname"), *aliases][:10]
    found.hosts.update(hosts)
    init = {
        join(target, within(path, name)): name
        for origin, target in _mounts(layers)
        if target.startswith("/docker-entrypoint-initdb.d") and (path := join(folder, origin))
        for name in ([path] if files.is_file(path) else files.find(path, "*"))[:MAX_SERVICES]
    }
    ways = [*service.leads, *map(Lead, hosts)]
    found.services.append(replace(service, leads=ways, init=[init[target] for target in sorted(init)]))
    return True


def _mounts(layers: Layers) -> list[list[str]]:
    return [each.split(":")[:2] for _, layer in layers for each in _pairs(layer, "volumes", "source") if ":" in each]


def _pairs(container: Table, field: str, first: str) -> list[str]:
    """Ports or volumes, with their long form written as the short one."""
    listed = items(container, field)[:MAX_SERVICES]
    return [each if isinstance(each, str) else f"{string(each, first)}:{string(each, 'target')}" for each in listed]


def _read_container(found: Findings, key: str, layers: Layers) -> None:
    files, defaults, folder = found.files, _values(found), parent(layers[-1][0])
    service = {name: value for _, layer in layers for name, value in layer.items()}
    cite = partial(_cite, files, key, layers)
    image = shell.expanded(string(service, "image"), defaults)
    mounted = [volume.partition(":")[0] for volume in strings(service, "volumes") if re.match(r"\.[^:]*:", volume)]
    runs_source = mounted and re.match(r"(.*/)?(python|node)(:|$)", image)
    if "build" not in service and not runs_source:
        found.leave(cite("image"), f"the container {key}: its image is not built from the project")
        return
    context = string(service, "build") or string(service, "build", "context") or (mounted[0] if runs_source else ".")
    context = join(folder, context)
    if not files.is_folder(context):
        found.leave(cite("build"), f"the container {key}: it is built from outside the project")
        return
    dockerfile.note_image(found, image, cite("image"))
    recipe = join(context, string(service, "build", "dockerfile") or "Dockerfile")
    stage = dockerfile.read_stage(found, recipe, string(service, "build", "target"))
    entrypoint, command = (
        shell.expanded(shell.as_line(service.get(name)), defaults | {each: f"${{{each}}}" for each in found.given})
        for name in ("entrypoint", "command")
    )
    source = cite("command") if command else cite("entrypoint")
    if not (entrypoint or command):
        command, source = stage.command, stage.source
    if line := dockerfile.command_of(entrypoint or stage.entrypoint, command):
        place, env = stage.folder(files, context), stage.env | _environment(files, key, layers, defaults)
        for origin, target in _mounts(layers):
            if files.is_file(name := join(folder, origin)):  # such as settings, which a variable then names
                own = posixpath.relpath(f"/{name}", f"/{place}")
                env |= {variable: replace(fact, value=own) for variable, fact in env.items() if fact.value == target}
        rank = Rank.NEVER if _is_off(found, service) else Rank.COMPOSE
        serves = "ports" in service or "expose" in service
        found.starts.append(Declared(rank, line, source, place, env, serves=serves, name=key))


def _heading(files: Files, name: str, key: str) -> str:
    """A service's name also stands in what depends on it, but further in."""
    indent = re.search(r"(?m)^services:.*\n(?: *(?:#.*)?\n)*( *)", files.text(name))
    return f"\n{indent[1] if indent else ''}{key}:"


def _environment(files: Files, key: str, layers: Layers, defaults: dict[str, str]) -> dict[str, Fact]:
    env: dict[str, Fact] = {}
    for name, container in layers:
        listed = [
            *strings(container, "env_file"),
            *(each.rstrip(":") for each in _pairs(container, "env_file", "path")),
        ]
        for path in list(dict.fromkeys(listed))[:10]:
            if not path.endswith("/.env") and path != ".env":  # which is a person's own, and --env-file's to read
                env |= variables.of_file(files, variables.or_example(files, join(parent(name), path)))
        pairs = [item.partition("=")[::2] for item in strings(container, "environment")]
        for variable, value in [*pairs, *table(container, "environment").items()][:MAX_VARIABLES]:
            if isinstance(value, str):
                source = files.cite(name, _heading(files, name, key), variable)
                env[variable] = Fact(shell.expanded(value, defaults) or defaults.get(variable, ""), source)
    return env
