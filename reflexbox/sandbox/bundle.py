"""The bytecode of all that a supervisor's start imports, in one file, which running this module writes.

A new container has read none of its image yet, and on some storage drivers each file costs a millisecond.
It has no docstrings, asserts or columns, which each supervisor would hold in memory.
"""

import importlib
import marshal
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType

FILE = f"{os.path.dirname(__file__)}/bundle.bin"
"""An index, of each module's path, offset and size, and then their code."""
FIRST_CALLS = ("box", "workspace", "app", "plan", "dependencies", "logs", "guard", "data")
FIRST_NEEDS = (
    *("psutil", "concurrent.futures.thread", "reflexbox.sandbox.languages.python"),
    *(f"reflexbox.sandbox.services.{part}" for part in ("data", "manager")),
    *(f"reflexbox.sandbox.calls.{call}" for call in FIRST_CALLS),
)
"""What most sessions' starts import."""
SOON_NEEDED = ("reflexbox.sandbox.diagnosis.evidence", "reflexbox.sandbox.diagnosis.timeouts")
"""By the first command that fails."""


class Finder:
    def __init__(self) -> None:
        with open(FILE, "rb") as file:
            self._index: dict[str, tuple[str, int, int]] = marshal.load(file)
            self._start, self._file = file.tell(), os.dup(file.fileno())

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._index:
            return None
        path, offset, size = self._index[name]
        code = marshal.loads(os.pread(self._file, size, self._start + offset))
        return spec_from_file_location(name, path, loader=Loader(name, path, code))


class Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, code: CodeType) -> None:
        super().__init__(name, path)
        self._code = [code]

    def get_code(self, fullname: str) -> CodeType | None:
        return self._code.pop() if self._code else super().get_code(fullname)


def use() -> None:
    """Only an image has one."""
    if os.path.exists(FILE):
        sys.meta_path.insert(0, Finder())


def _write() -> None:
    for name in (*FIRST_NEEDS, *SOON_NEEDED):
        importlib.import_module(name)
    index, codes = {}, bytearray()
    for module in list(sys.modules.values()):
        if (spec := getattr(module, "__spec__", None)) and isinstance(spec.loader, SourceFileLoader):
            source = spec.loader.get_data(spec.loader.path)
            code = marshal.dumps(compile(source, spec.loader.path, "exec", dont_inherit=True, optimize=2))
            index[spec.name] = spec.origin, len(codes), len(code)
            codes += code
    with open(FILE, "wb") as file:
        file.write(marshal.dumps(index) + codes)


if __name__ == "__main__":
    _write()
