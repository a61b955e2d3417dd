"""The table in stacks.toml, and what a file's name says by it."""

import re
import tomllib
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath

from pydantic import BaseModel

from reflexbox.models.reviews import ProjectType

TEST_FILE = re.compile(
    r"(^|/)(tests?|__tests__|spec|[^/]*\.Tests?)/|(^|/)(test_|conftest\.)[^/]*$|[._](test|spec)\.\w+$"
)


class Language(BaseModel):
    suffixes: list[str]
    ecosystem: str = ""
    minor: bool = False


class Ecosystem(BaseModel):
    manifests: list[str] = []
    runs: str | None = None
    tests: str | None = None
    server: bool = False

    def has_manifest(self, path: str) -> bool:
        return any(fnmatchcase(path.rpartition("/")[2], pattern) for pattern in self.manifests)


class Framework(BaseModel):
    ecosystem: str
    type: ProjectType
    signs: list[str]


class Stacks(BaseModel):
    languages: dict[str, Language]
    ecosystems: dict[str, Ecosystem]
    frameworks: dict[str, Framework]


@cache
def stacks() -> Stacks:
    return Stacks.model_validate(tomllib.loads(files(__package__).joinpath("stacks.toml").read_text("utf-8")))


def language_of(path: str) -> str | None:
    suffix = PurePosixPath(path).suffix.lower()
    return next((name for name, language in stacks().languages.items() if suffix in language.suffixes), None)


def ecosystem_of(path: str) -> Ecosystem:
    language = language_of(path)
    return stacks().ecosystems.get(stacks().languages[language].ecosystem if language else "") or Ecosystem()
