"""The table in stacks.toml, and what a file's name says by it."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath

from pydantic import BaseModel

from reflexbox.models.reviews import ProjectType


class Language(BaseModel):
    suffixes: list[str]
    ecosystem: str = ""
    minor: bool = False


class Framework(BaseModel):
    ecosystem: str
    type: ProjectType
    signs: list[str]


class Stacks(BaseModel):
    languages: dict[str, Language]
    servers: list[str]
    runs: dict[str, str]
    frameworks: dict[str, Framework]


@cache
def stacks() -> Stacks:
    return Stacks.model_validate(tomllib.loads(files(__package__).joinpath("stacks.toml").read_text("utf-8")))


def language_of(path: str) -> str | None:
    suffix = PurePosixPath(path).suffix.lower()
    return next((name for name, language in stacks().languages.items() if suffix in language.suffixes), None)


def ecosystem_of(path: str) -> str:
    """Empty for a file of none."""
    language = language_of(path)
    return stacks().languages[language].ecosystem if language else ""


def runner_of(path: str) -> str | None:
    return stacks().runs.get(ecosystem_of(path))
