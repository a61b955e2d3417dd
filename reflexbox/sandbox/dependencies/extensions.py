"""An install compiles a Python project's own extension modules once. Here they follow their source, with no network."""

import asyncio
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reflexbox.errors import Problem
from reflexbox.files.folder import Folder
from reflexbox.files.trees import Tree
from reflexbox.sandbox.dependencies.editables import BUILD_TOOLS, editables
from reflexbox.sandbox.dependencies.installed import Installed, new_paths, paths_in
from reflexbox.sandbox.processes import capture

SOURCES = {".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f", ".f90"}
INSTALL = ("-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--editable", ".")
ERROR = re.compile(r"(?m)^\s*(\S+:\d+(:\d+)?: (?!warning|note).*|error\[.*)")
FAILED = "The project's extension modules did not compile, so their last build runs"


class Extensions:
    def __init__(self, root: Path, installed: Installed) -> None:
        self._files, self._installed = Folder(root), installed
        self._record, self._turn = installed.extensions, asyncio.Lock()

    def note(self, paths: Iterable[Path]) -> None:
        """After an install, with the paths that the project had before it."""
        if any(each.is_compiled for each in editables(self._installed.folder / "python")):
            names = [str(path.relative_to(self._files.root)) for path in paths if path.suffix in SOURCES]
            self._record.write_text(json.dumps([self._read(names), None]))

    async def rebuild(self, env: dict[str, str], seconds: float) -> dict[str, str | None]:
        async with self._turn:
            built, failure = json.loads(self._record.read_bytes())
            now = await asyncio.to_thread(self._read, built)
            if not (edited := [name for name in built if now[name] != built[name]]):
                return {"failure": failure}
            failure = await self._build(edited, env, seconds)
            self._record.write_text(json.dumps([now, failure]))
            return {"failure": failure} if failure else {"news": f"Compiled the extension modules, for {edited[0]}"}

    def _read(self, names: Iterable[str]) -> Tree:
        found = {}
        for name in names:
            with suppress(OSError):
                found[name] = os.lstat(self._files.root / name)
        return dict.fromkeys(names, "") | self._files.fingerprints(found)

    async def _build(self, edited: list[str], env: dict[str, str], seconds: float) -> str | None:
        root, python, tools = self._files.root, self._installed.folder / "python", self._installed.folder / BUILD_TOOLS
        before = await asyncio.to_thread(paths_in, root, self._installed.made)
        env = env | {"PYTHONPATH": str(tools), "PATH": f"{tools}/bin:{env['PATH']}"}
        try:
            for name in edited:
                with suppress(OSError):
                    os.utime(root / name)  # a fork's files may be older than what its install made of them
            for each in [each for each in editables(python) if each.is_compiled]:
                env["SETUPTOOLS_SCM_PRETEND_VERSION"] = each.version  # there is no repository to ask
                status, *printed = await capture(
                    [python / "bin/python", *INSTALL], cwd=each.folder, env=env, seconds=seconds
                )
                if status:
                    return f"{FAILED}: {_cause(b''.join(printed).decode(errors='replace'))}"
        except Problem as problem:
            return f"{FAILED}: {problem.message.partition('. ')[0]}"
        finally:
            self._installed.add_prepared(str(path.relative_to(root)) for path in new_paths(root, before))
        return None


def _cause(printed: str) -> str:
    """The compiler's first error, or else the last of the build's own."""
    others = re.findall(r"(?m)^\s*(\w+Error: .*|error: (?!subprocess|failed-).*)", printed)
    return (found[1] if (found := ERROR.search(printed)) else others[-1] if others else printed[-300:])[:300]
