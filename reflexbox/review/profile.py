"""What a project is written in, and so what to ask about it."""

import re
from collections import Counter
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from reflexbox.errors import Code, Problem
from reflexbox.models.reviews import Dimension, Profile, ProjectType
from reflexbox.plan.ecosystems import ECOSYSTEMS
from reflexbox.plan.stored import Read, Stored
from reflexbox.review.stacks import language_of, stacks
from reflexbox.sections import explain

CONFIG = ".reflect.json"
STRUCTURED = (".json", ".toml", ".xml", "proj", "Pipfile")
BACK: list[Dimension] = ["SECURITY", "DATA_INTEGRITY", "CONCURRENCY", "ERROR_HANDLING", "PERFORMANCE"]
FRONT: list[Dimension] = ["UX", "ACCESSIBILITY"]
DIMENSIONS: dict[ProjectType, list[Dimension]] = {"backend": BACK, "frontend": FRONT, "fullstack": BACK + FRONT}
"""Beside correctness, which every project is asked about."""


def _constant(value: Any) -> Any:
    return re.sub(r"[ -]", "_", value.upper()) if isinstance(value, str) else value


class Config(BaseModel):
    model_config = ConfigDict(extra="ignore", str_strip_whitespace=True)

    language: str | None = None
    framework: str | None = None
    projectType: ProjectType | None = None
    aliases: dict[str, str] = {}
    dimensions: list[Annotated[Dimension, BeforeValidator(_constant)]] | None = Field(None, min_length=1)


def profile(names: Collection[str], read: Read) -> Profile:
    """`names` are the project's own files, with nothing vendored or generated."""
    table, files, warnings = stacks(), Stored(names, read), list[str]()
    config = _config(files, warnings)
    counts = Counter(name for name in map(language_of, names) if name and not table.languages[name].minor)
    frameworks, server = _frameworks(names, files, warnings)
    language, framework = (name and name.lower() for name in (config.language, config.framework))
    for name, known in ((language, table.languages), (framework, table.frameworks)):
        if name and name not in known:
            warnings.append(f"{CONFIG}: {name} is passed on to the model as it is. Known: {', '.join(known)}.")
    if framework in table.frameworks:
        frameworks, server = [framework], False
    sides = {table.frameworks[name].type for name in frameworks}
    sides |= {"backend"} if server or not sides else set()
    kind = config.projectType or (sides.pop() if len(sides) == 1 else "fullstack")
    return Profile(
        languages=[language] if language else [name for name, _ in counts.most_common()],
        frameworks=[framework] if framework else frameworks,
        type=kind,
        dimensions=config.dimensions or ["CORRECTNESS", *DIMENSIONS[kind]],
        aliases=config.aliases,
        warnings=warnings,
    )


def _config(files: Stored, warnings: list[str]) -> Config:
    given = files.json(CONFIG)
    if fault := files.unreadable.get(CONFIG):
        raise Problem(Code.INVALID, f"{CONFIG} {fault.value}.")
    if unknown := sorted(given.keys() - {*Config.model_fields, "$schema"}):
        warnings.append(f"{CONFIG}: {', '.join(unknown)} has no effect. It takes {', '.join(Config.model_fields)}.")
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        raise Problem(Code.INVALID, f"{CONFIG}: {explain(error)}.") from None


def _frameworks(names: Collection[str], files: Stored, warnings: list[str]) -> tuple[list[str], bool]:
    """Those in any manifest, and whether there is a manifest of a language for servers."""
    table = stacks()
    manifests = {kind: list(filter(each.has_manifest, names)) for kind, each in ECOSYSTEMS.items()}
    files.fetch(every := [path for paths in manifests.values() for path in paths])
    needed = {
        kind: {package for path in paths for package in ECOSYSTEMS[kind].read(files, path)}
        for kind, paths in manifests.items()
    }
    for path, fault in files.unreadable.items():
        if "/" not in path and path in every and path.endswith(STRUCTURED):
            raise Problem(Code.INVALID, f"{path} {fault.value}.")
        warnings.append(f"{path} {fault.value}.")  # it may be a template or a test's fixture
    found = [
        name
        for name, framework in table.frameworks.items()
        if any(
            # A compiled front end is rightly a development dependency. A server that is one is a tool.
            not (package.for_development and framework.type == "backend") and fnmatchcase(package.name.lower(), sign)
            for package in needed[framework.ecosystem]
            for sign in framework.signs
        )
    ]
    return found, any(manifests[kind] for kind in table.servers)
