"""The languages that have images, and the versions that one may ask for."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from reflexbox.errors import Code, Problem
from reflexbox.images.services import Server, catalogue

BASE = "base"
PACKAGE = r"[a-z0-9][a-z0-9+.-]{0,100}[a-z0-9+]\??"
"""A Debian package, as an addition names it."""


@dataclass(frozen=True)
class Language:
    default: str
    """The release series used when a project asks for none, or for a range that holds it."""
    package: str
    """Its name on conda-forge."""
    extras: tuple[str, ...] = ()
    """Installed too, each where conda-forge has one that fits the version."""
    env: Mapping[str, str] = field(default_factory=dict)


LANGUAGES = {
    # Many packages import pkg_resources without saying so, and later releases of setuptools lack it.
    "python": Language("3.13", "python", ("pip", "uv", "setuptools<81")),
    # Yarn 1 reads classic lock files, and hands over to the newer Yarn that a project carries.
    "node": Language("24", "nodejs", ("esbuild", "pnpm", "yarn=1")),
    "go": Language(
        "1.26", "go-nocgo", ("delve",), {"CGO_ENABLED": "1", "CC": "gcc", "CXX": "g++", "GOTOOLCHAIN": "local"}
    ),
    "rust": Language("1.96", "rust"),
    "dotnet": Language(
        "10",
        "dotnet",  # the SDK with the ASP.NET Core that matches it
        env={
            "DOTNET_ROOT": "$PREFIX/lib/dotnet",
            "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
            "DOTNET_NOLOGO": "1",
        },
    ),
}

_CLAUSE = re.compile(r"(>=|<=|==|!=|~=|>|<|=|)v?([0-9]{1,6}(?:\.[0-9]{1,6}){0,3})(?:\.[*x])?")
_BOUNDS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Toolchain:
    """A language and the version wanted: a series (`3.12`, `22`), a release, or a range (`>=3.10,<3.13`)."""

    language: str = BASE
    version: str | None = None
    """It may list alternatives, with `|` between them."""
    image: str | None = None
    """The user's own image, whose toolchain is used whatever the language."""
    additions: tuple[str, ...] = ()
    """More languages, as `node@22` or `node@`; services; Debian's packages, optional if they end with `?`."""

    @classmethod
    def named(cls, name: str) -> Self:
        """From `python` or `python@3.11`."""
        language, _, version = name.partition("@")
        return cls(language, version or None)

    def __str__(self) -> str:
        main = self.image or (f"{self.language} {self.version}" if self.version else self.language)
        return " + ".join([main, *(name.rstrip("?@").replace("@", " ") for name in self.additions)])

    @property
    def others(self) -> list["Toolchain"]:
        return [Toolchain.named(name) for name in sorted(self.additions) if "@" in name and not _is_service(name)]

    @property
    def services(self) -> list[Server]:
        return [Server.named(name) for name in sorted(self.additions) if "@" in name and _is_service(name)]

    @property
    def packages(self) -> list[str]:
        return sorted(name for name in self.additions if "@" not in name)

    def shares_image_with(self, other: "Toolchain") -> bool:
        """Whether the other's image serves for this one. It may hold more."""
        if not set(self.additions) <= set(other.additions):
            return False
        if self.image or other.image:
            return self.image == other.image
        return self.language == other.language and (self.language == BASE or self.constraint() == other.constraint())

    def allows(self, series: str) -> bool:
        """Whether the version takes in the newest releases of a series."""
        newest = (*map(int, series.split(".")), 999_999, 999_999)[:3]
        return any(
            all(_holds(sign, number, newest) for sign, number in self._clauses(choice))
            for choice in "".join((self.version or series).split()).split("|")
        )

    def constraint(self) -> str:
        """The version in conda's notation. Ranges that hold the default all share its image."""
        if self.language not in LANGUAGES:
            known = ", ".join([BASE, *LANGUAGES])
            raise Problem(Code.INVALID, f"There is no image for {self.language!r}. Choose from {known}.")
        default = LANGUAGES[self.language].default
        wanted = "".join((self.version or default).split())
        if "|" in wanted:
            choices = [Toolchain(self.language, choice).constraint() for choice in wanted.split("|")]
            return f"{default}.*" if f"{default}.*" in choices else "|".join(choices)
        clauses = self._clauses(wanted)
        if all(_holds_series(sign, number, default) for sign, number in clauses):
            return f"{default}.*"
        return ",".join(sign + number + ("" if sign in _BOUNDS else ".*") for sign, number in clauses)

    def _clauses(self, wanted: str) -> list[tuple[str, str]]:
        clauses, default = [], LANGUAGES[self.language].default
        for text in wanted.split(","):
            if not (match := _CLAUSE.fullmatch(text)):
                raise Problem(
                    Code.INVALID,
                    f"{self.version!r} is not a version of {self.language}. "
                    f"Write a series such as {default}, or a range such as '>={default}'.",
                )
            clauses += _expand(match[1], match[2])
        return clauses


def _is_service(addition: str) -> bool:
    return (name := addition.partition("@")[0]) not in LANGUAGES and name in catalogue()


def _expand(sign: str, number: str) -> list[tuple[str, str]]:
    if sign == "~=":
        return [(">=", number), ("", number.rpartition(".")[0] or number)]
    return [("" if sign in ("=", "==") else sign, number)]


def _holds(sign: str, number: str, release: tuple[int, ...]) -> bool:
    bound = tuple(map(int, number.split(".")))
    if sign in _BOUNDS:
        return bool(_BOUNDS[sign](release, (*bound, 0, 0)[:3]))
    return (release[: len(bound)] == bound) != (sign == "!=")


def _holds_series(sign: str, number: str, series: str) -> bool:
    """Whether every release of the series meets the clause."""
    bound, first = (tuple(map(int, text.split("."))) for text in (number, series))
    if sign in _BOUNDS:
        return all(_holds(sign, number, (*first, end, end)[:3]) for end in (0, 999_999))
    if sign == "!=":
        return first[: len(bound)] != bound[: len(first)]
    return first[: len(bound)] == bound
