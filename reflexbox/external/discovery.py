"""Finds the MCP servers that the user's other tools are set up with. Finding one runs nothing."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.folders import claude_folder
from reflexbox.settings import read_text

VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
PLUGIN_DEPTH = 5


@dataclass(frozen=True)
class Found:
    name: str
    source: Path
    written: dict[str, Any]
    """As the file has it. Variables are expanded only to start it, so no secret is shown or hashed."""

    @property
    def summary(self) -> str:
        """All that a person approves."""
        rest = {key: value for key, value in self.written.items() if key not in ("type", "command", "args", "url")}
        return " ".join([self._target, *(f"{key}={json.dumps(_veiled(value))}" for key, value in rest.items())])

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.written, sort_keys=True).encode()).hexdigest()

    @property
    def is_ours(self) -> bool:
        return "reflexbox" in self._target and "--mcp" in self._target

    @property
    def _target(self) -> str:
        if "command" in self.written:
            return shlex.join(map(str, [self.written["command"], *self.written.get("args", [])]))
        return str(self.written["url"])

    def config(self, root: Path) -> dict[str, Any]:
        folder = self.source.parent
        plugin_root = folder.parent if folder.name == ".claude-plugin" else folder
        variables = os.environ | {"CLAUDE_PLUGIN_ROOT": str(plugin_root), "CLAUDE_PROJECT_DIR": str(root)}

        def fill(match: re.Match[str]) -> str:
            value = variables.get(match[1]) or match[2]
            if value is None:
                raise Problem(Code.INVALID, f"{self.source} needs the variable {match[1]} for {self.name}.")
            return value

        def expand(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: expand(item) for key, item in value.items()}
            return list(map(expand, value)) if isinstance(value, list) else VARIABLE.sub(fill, str(value))

        return {"cwd": str(root), **expand(self.written)}


def _veiled(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    secret = re.compile("key|token|secret|passw|auth", re.IGNORECASE)
    return {key: "***" if secret.search(key) and "${" not in str(item) else item for key, item in value.items()}


def read_servers(path: Path) -> list[Found]:
    """From a bare map of servers, or one under `mcpServers`."""
    try:
        content = json.loads(read_text(path))
        servers = content.get("mcpServers", {} if path.name == "plugin.json" else content)
        entries = {} if isinstance(servers, str | list) else servers  # a plugin's pointer to another file
        return [
            Found(name, path, entry)
            for name, entry in entries.items()
            if isinstance(entry, dict) and {"command", "url"} & entry.keys() and isinstance(entry.get("args", []), list)
        ]
    except (ValueError, AttributeError, RecursionError) as error:
        raise Problem(Code.INVALID, f"{path} is not a JSON map of MCP servers: {error}.") from None


def _files(root: Path) -> Iterator[Path]:
    yield from (root / ".mcp.json", Path.home() / ".mcp.json")
    plugins = Path(claude_folder()) / "plugins"
    for depth in range(1, PLUGIN_DEPTH):
        for name in (".mcp.json", ".claude-plugin/plugin.json"):
            yield from sorted(plugins.glob("*/" * depth + name), reverse=True)


def discover(root: Path, extra: list[str]) -> tuple[dict[str, Found], list[str]]:
    """The servers by name, the first file to name one winning; and what is wrong with the files that were skipped."""
    servers: dict[str, Found] = {}
    faults = []
    for path in filter(Path.is_file, [*map(Path, extra), *_files(root)]):
        try:
            servers = {found.name: found for found in read_servers(path) if not found.is_ours} | servers
        except Problem as problem:
            faults.append(problem.message)
    return servers, faults
