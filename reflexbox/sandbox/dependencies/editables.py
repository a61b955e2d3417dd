"""The project's own Python packages, as they are built and installed."""

import json
import os
import subprocess
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote

from reflexbox.plan.files import Files, string, strings, table

BUILD_TOOLS = "build-tools"
"""The folder of an install that has what compiles them."""
ASKING = """import pkgutil, sys
backend, sys.path[:0] = sys.argv[1], sys.argv[2:]
print("\\0", *pkgutil.resolve_name(backend).get_requires_for_build_editable(), sep="\\n")"""


class BuildSystem(NamedTuple):
    folder: Path
    requires: list[str]
    backend: str
    path: list[str]

    @classmethod
    def of(cls, folder: Path) -> Self:
        given = table(Files(folder).toml("pyproject.toml"), "build-system")
        backend = string(given, "build-backend") or "setuptools.build_meta:__legacy__"
        return cls(folder, strings(given, "requires") or ["setuptools"], backend, strings(given, "backend-path"))

    def asks_for(self, environment: Path, tools: Path) -> list[str]:
        """Beyond what it `requires`, which is among the `tools`."""
        argv, env = [f"{environment}/bin/python", "-c", ASKING, self.backend, *self.path], {"PYTHONPATH": str(tools)}
        asked = subprocess.run(argv, cwd=self.folder, env=os.environ | env, capture_output=True, errors="replace")
        return asked.stdout.partition("\0\n")[2].splitlines()


class Editable(NamedTuple):
    folder: Path
    version: str
    is_compiled: bool
    """By its install. Meson's are by each import."""


def editables(environment: Path) -> Iterator[Editable]:
    for each in distributions(path=list(map(str, environment.glob("lib/*/site-packages")))):
        origin = json.loads(each.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            folder = Path(unquote(origin["url"].removeprefix("file://")))
            wheel = each.read_text("WHEEL") or ""
            yield Editable(folder, each.version, "-none-any" not in wheel and "Generator: meson" not in wheel)
