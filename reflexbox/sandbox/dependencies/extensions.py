"""An install compiles a Python project's own extension modules once. Here they follow their source, with no network."""

import asyncio
import glob
import json
import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reflexbox.errors import Problem
from reflexbox.files.folder import Folder
from reflexbox.files.trees import Tree
from reflexbox.sandbox.dependencies.editables import BUILD_TOOLS, editables
from reflexbox.sandbox.dependencies.installed import Installed, new_paths, paths_in
from reflexbox.sandbox.processes import capture

SOURCE = re.compile(r"\.([ch](c|h|pp|xx)?|in[cl]|p(yx|xd|xi)(\.in)?|rs|f|f90)$")
INSTALL = ("-m", "pip", "install", "--verbose", "--no-index", "--no-deps", "--no-build-isolation", "--editable", ".")
COMPILERS_ERROR = re.compile(r"(?m)^\s*((\S+):\d+:\d+: (?!warning|note).*)")
BUILDS_ERROR = re.compile(r"(?m)^\s*(error\[.*|\w+Error: .*|error: (?!subprocess|failed-).*)")
FAILED = "The project's extension modules did not compile, so their last build runs"


class Extensions:
    def __init__(self, root: Path, installed: Installed) -> None:
        self._root, self._files, self._installed = root, Folder(root), installed
        self._record, self._turn = installed.extensions, asyncio.Lock()

    def note(self, before: Collection[Path]) -> None:
        """After an install, with the paths that the project had before it."""
        if any(each.is_compiled for each in editables(self._installed.folder / "python")):
            own = {name: each for name, each in self._sources().items() if self._root / name in before}
            self._record.write_text(json.dumps([own, None]))

    async def rebuild(self, env: dict[str, str], seconds: float) -> dict[str, str | None]:
        async with self._turn:
            built, failure = json.loads(self._record.read_bytes())
            now = await asyncio.to_thread(self._read, built)
            if not (edited := [name for name in built if now[name] != built[name]]):
                return {"failure": failure}
            news = f"{edited[0]} now runs as Python, in place of its compiled module"
            if native := [name for name in edited if not self._uncover(name)]:
                failure = await self._build(native, env, seconds)
                news = f"Compiled the extension modules, for {native[0]}"
            sources = await asyncio.to_thread(self._sources)
            # As they were before the build, so that an edit during it is not missed.
            kept = {name: each for name, each in now.items() if name in sources or not each}
            self._record.write_text(json.dumps([sources | kept, failure]))
            return {"failure": failure} if failure else {"news": news}

    def _sources(self) -> Tree:
        made = self._installed.made
        paths = {str(path.relative_to(self._root)): path for path in paths_in(self._root, {*made, ".git"})}
        compiled = {
            str(Path(name).with_name(path.name.partition(".")[0]))
            for name, path in paths.items()
            if name.endswith(".so")
        }
        return self._read(
            [name for name, path in paths.items() if name not in made and _is_source(name, path, compiled)]
        )

    def _read(self, names: Collection[str]) -> Tree:
        found = {}
        for name in names:
            with suppress(OSError):
                found[name] = os.lstat(self._root / name)
        return dict.fromkeys(names, "") | self._files.fingerprints(found)

    def _uncover(self, name: str) -> bool:
        """A Python file that Cython has compiled needs no build. mypyc's modules call each other's native code."""
        if not name.endswith(".py"):
            return False
        record = self._installed.record
        modules = glob.glob(f"{glob.escape(name.removesuffix('.py'))}.*so", root_dir=self._root)
        if not modules or any("__mypyc" in each for each in record.paths):
            return False
        for module in modules:
            (self._root / module).unlink()
        self._installed.save(replace(record, paths=[each for each in record.paths if each not in modules]))
        return True

    async def _build(self, edited: list[str], env: dict[str, str], seconds: float) -> str | None:
        python, tools = self._installed.folder / "python", self._installed.folder / BUILD_TOOLS
        before = await asyncio.to_thread(paths_in, self._root, self._installed.made)
        env = env | {"PYTHONPATH": str(tools), "PATH": f"{tools}/bin:{env['PATH']}"}
        try:
            for name in edited:
                with suppress(OSError):
                    os.utime(self._root / name)  # a fork's files may be older than what its install made of them
            for each in [each for each in editables(python) if each.is_compiled]:
                env["SETUPTOOLS_SCM_PRETEND_VERSION"] = each.version  # there is no repository to ask
                argv = [str(python / "bin/python"), *INSTALL]
                status, *printed = await capture(argv, cwd=each.folder, env=env, seconds=seconds)
                if cause := _cause(status, b"".join(printed).decode(errors="replace"), edited):
                    return f"{FAILED}: {cause[:300]}"
        except Problem as problem:
            return f"{FAILED}: {problem.message.partition('. ')[0]}"
        finally:
            self._installed.add_prepared(str(path.relative_to(self._root)) for path in new_paths(self._root, before))
        return None


def _is_source(name: str, path: Path, compiled: Collection[str]) -> bool:
    if not name.endswith(".py"):
        return bool(SOURCE.search(name))
    is_cffis = re.search("ffi|build", path.name) and path.is_file() and b".set_source(" in path.read_bytes()
    return bool(is_cffis) or name.removesuffix(".py") in compiled


def _cause(status: int, printed: str, edited: Iterable[str]) -> str | None:
    """A build goes on without a module that is optional, so an error in an edited file counts whatever its status."""
    names, errors = {Path(name).name for name in edited}, COMPILERS_ERROR.findall(printed)
    if not status:
        return next((said for said, file in errors if " error: " in said and Path(file).name in names), None)
    return str(errors[0][0] if errors else next(iter(BUILDS_ERROR.findall(printed)), printed[-300:] or "no output"))
