"""Which lines of Python run. Of a statement that spans several, the first may run last, or have no code at all."""

import ast
import glob
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType

DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def _in_order(code: CodeType) -> Iterator[int]:
    yield from (line for *_, line in code.co_lines() if line)
    for inner in code.co_consts:
        yield from _in_order(inner) if isinstance(inner, CodeType) else ()


@lru_cache(maxsize=8)
def _read(source: str) -> tuple[list[int], dict[int, int]]:
    """The lines with code, in its order; and the last line of each statement, by its first."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
        code = compile(tree, "", "exec", dont_inherit=True)
    statements = (each for each in ast.walk(tree) if isinstance(each, ast.stmt) and not isinstance(each, DEFINITIONS))
    return list(dict.fromkeys(_in_order(code))), {each.lineno: each.end_lineno or 0 for each in statements}


def first_to_run(lines: list[str], line: int) -> int | None:
    """Of the statement that starts at this line, or else from it on. None if there is none, or it does not compile."""
    try:
        ordered, ends = _read("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    within = (each for each in ordered if line <= each <= ends.get(line, line))
    return next(within, None) or min((each for each in ordered if each > line), default=None)


def why_unread(file: Path) -> str | None:
    """A package that mypyc or Cython has compiled still ships its source."""
    twin = next(file.parent.glob(f"{glob.escape(file.stem)}.*.so"), None) if file.suffix == ".py" else None
    return f"Python loads the compiled {twin.name} in its place" if twin else None
