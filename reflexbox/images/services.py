"""The catalogue of services in `services.toml`, and the name of one as an image holds it: `postgresql@16+pgvector`."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from reflexbox.errors import Code, Problem

Entry = dict[str, Any]
FOLDER = "/opt/services"


@cache
def catalogue() -> dict[str, Entry]:
    entries = tomllib.loads(Path(__file__).with_name("services.toml").read_text(encoding="utf-8"))
    return {kind: entries.get(entry.get("like"), {}) | entry for kind, entry in entries.items()}


def kind_of(field: str, name: str) -> str | None:
    """The service whose `images`, `schemes` or `drivers` take in the name."""
    return next((kind for kind, entry in catalogue().items() if re.fullmatch(entry[field], name)), None)


def family(kind: str) -> str:
    """Two of one family speak one protocol on one port, so a sandbox runs only one of them."""
    return str(catalogue()[kind].get("like", kind))


@dataclass(frozen=True)
class Server:
    kind: str
    version: int
    extensions: tuple[str, ...] = ()

    @classmethod
    def named(cls, name: str) -> Self:
        """A version that is not to be had gives way to the nearest."""
        found = re.fullmatch(r"([a-z]+)(?:@(\d{1,4})(?:\.[\d.]{1,12})?)?((?:\+[a-z]+)*)", name)
        if not (found and (kind := kind_of("images", found[1]))):
            known = ", ".join(catalogue())
            raise Problem(Code.INVALID, f"{name[:80]!r} is not a service, such as postgresql@16. There are: {known}.")
        entry, extensions = catalogue()[kind], {*found[3].split("+")[1:]}
        if unknown := extensions - entry.get("extensions", {}).keys():
            known = ", ".join(entry.get("extensions", ["none"]))
            raise Problem(Code.INVALID, f"{kind} has no extension {min(unknown)[:40]}. It has: {known}.")
        extensions |= {each for each, signs in entry.get("extensions", {}).items() if re.fullmatch(signs, found[1])}
        wanted = int(found[2]) if found[2] and found[1] != "mariadb" else entry["default"]
        return cls(kind, min(entry["versions"], key=lambda each: abs(each - wanted)), tuple(sorted(extensions)))

    def __str__(self) -> str:
        return "+".join([f"{self.kind}@{self.version}", *self.extensions])

    @property
    def entry(self) -> Entry:
        return catalogue()[self.kind]

    @property
    def prefix(self) -> str:
        return f"{FOLDER}/{self.kind}"

    def script(self, name: str) -> str:
        return f"set -eo pipefail\n{self.entry['common']}\n{self.entry[name]}"
