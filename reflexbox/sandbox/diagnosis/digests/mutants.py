"""The small changes that a line of Python can be given."""

import ast
import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import decode_source
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
Simple = ast.Assign | ast.AugAssign | ast.Expr | ast.Delete
Leaving = ast.Raise | ast.Return | ast.Break | ast.Continue | ast.Assert
OPERATORS: dict[type, list[type]] = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.Eq, ast.IsNot],
    ast.IsNot: [ast.NotEq, ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
}
PAIRS = "min max, any all, floor ceil, int round, append extend, match search, split rsplit, find rfind, lstrip rstrip"
COUNTERPARTS = {names[side]: names[1 - side] for names in map(str.split, PAIRS.split(",")) for side in (0, 1)}
SHALLOW = re.compile(r"(?:dict|list|copy\.copy)\(([^,]+)\)|(.+)\.copy\(\)|\{\*\*([^,]+)\}")
WRAPS = ("{}.copy()", "list({})", "{}.lower()", "{}.strip()")
MOST_NAMES = 6
EXACT, BLUNT, LONG_SHOT = 1, 1.2, 4
"""How far down the order of trials a change stands. A blunt one may find the line, but seldom is its fix."""


class Change(NamedTuple):
    first: ast.stmt | ast.expr
    last: ast.stmt | ast.expr
    new: str
    cost: float
    told: str


@dataclass(frozen=True)
class Scope:
    owner: str
    """The class, whose name is part of its private attributes'."""
    outer: Function
    inner: Function


class Mutants:
    """Of one file. A line outside of any function has run before the tests, and has none."""

    def __init__(self, path: Path) -> None:
        self._nodes: dict[int, list[ast.AST]] = {}
        self._scopes: dict[int, Scope] = {}
        self._next: dict[ast.AST, ast.stmt] = {}
        with suppress(OSError, SyntaxError, ValueError, RecursionError):
            text = decode_source(path.read_bytes())
            self._lines = text.encode().splitlines(keepends=True)
            self._index(ast.parse(text), "", None)

    def _index(self, node: ast.AST, owner: str, scope: Scope | None) -> None:
        if scope and isinstance(node, ast.stmt | ast.expr | ast.ExceptHandler):
            self._nodes.setdefault(node.lineno, []).append(node)
            self._scopes[node.lineno] = scope
        children = [*ast.iter_child_nodes(node)]
        if isinstance(node, Function):
            children, scope = [*node.body], Scope(owner, scope.outer if scope else node, node)
        elif isinstance(node, ast.ClassDef) and not scope:
            owner = node.name
        for block in (getattr(node, name, None) for name in ("body", "orelse")):
            self._next |= dict(pairwise(block)) if isinstance(block, list) else {}
        for child in () if isinstance(node, ast.JoinedStr | ast.Raise | ast.pattern) else children:
            self._index(child, owner, scope)

    def of(self, line: int) -> Iterator[Change]:
        for node in self._nodes.get(line, ()):
            yield from _of_statement(node, self._next.get(node))
            if isinstance(node, ast.expr | ast.AugAssign):
                yield from (_instead(node, ast.unparse(each), EXACT) for each in _likes(node))
                yield from (_instead(node, each, LONG_SHOT) for each in _guesses(node, self._scopes[line].inner))

    def source(self, line: int, change: Change) -> str:
        """Of the outermost function with the change made, which keeps the numbers of its lines."""
        scope, lines = self._scopes[line], self._lines
        first = min(each.lineno for each in [scope.outer, *scope.outer.decorator_list])
        start, end = change.first.lineno, change.last.end_lineno or 0
        before = b"".join([*lines[first - 1 : start - 1], lines[start - 1][: change.first.col_offset]])
        after = b"".join([lines[end - 1][change.last.end_col_offset :], *lines[end : scope.outer.end_lineno]])
        head = "" if not scope.outer.col_offset else f"class {scope.owner}:" if scope.owner else "if 1:"
        new = change.new + "\n" * (end - start)
        new = f"({new})" if isinstance(change.first, ast.expr) else new
        return head + "\n" * (first - 1) + (before + new.encode() + after).decode()


def _instead(node: ast.stmt | ast.expr, new: str, cost: float) -> Change:
    return Change(node, node, new, cost, f"with {_quoted(new)} for {_quoted(ast.unparse(node))}")


def _quoted(code: str) -> str:
    return f"`{code[:35]}…{code[-35:]}`" if code[72:] else f"`{code}`"


def _of_statement(node: ast.AST, following: ast.stmt | None) -> Iterator[Change]:
    match node:
        case ast.If(test=test) | ast.IfExp(test=test):
            yield from (_instead(test, each, BLUNT) for each in ("False", "True"))
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            yield from (_instead(test, "True", BLUNT) for each in node.generators for test in each.ifs)
        case ast.ExceptHandler(type=ast.expr() as caught):
            yield _instead(caught, "Exception", EXACT)
        case ast.Break() | ast.Continue():
            yield _instead(node, "continue" if isinstance(node, ast.Break) else "break", EXACT)
        case ast.Assign(value=ast.Name() | ast.Attribute() | ast.Subscript() as shared):
            yield _instead(shared, f"{ast.unparse(shared)}.copy()", EXACT)
        case ast.Call() | ast.Dict() if found := SHALLOW.fullmatch(ast.unparse(node)):
            call = f"deepcopy({''.join(found.groups(''))})"
            yield _instead(node, call, EXACT)._replace(new=f"__import__('copy').{call}")
    if isinstance(node, Simple | Leaving):
        yield Change(node, node, "pass", EXACT if isinstance(node, ast.Expr) else BLUNT, "without it")
    if isinstance(node, Simple) and isinstance(following, Simple):
        both = f"{ast.unparse(following)}; {ast.unparse(node)}"
        yield Change(node, following, both, EXACT, f"with line {following.lineno} before it")


def _likes(node: ast.expr | ast.AugAssign) -> Iterator[ast.AST]:
    if isinstance(node, ast.BoolOp | ast.BinOp | ast.AugAssign):
        yield from (_with(node, op=each()) for each in OPERATORS.get(type(node.op), ()))
    match node:
        case ast.Compare(ops=ops):
            for at, old in enumerate(ops):
                yield from (_with(node, ops=[*ops[:at], each(), *ops[at + 1 :]]) for each in OPERATORS[type(old)])
        case ast.BoolOp(values=values):
            yield from (_with(node, values=[each for each in values if each is not one]) for one in values)
        case ast.BinOp(left=left, right=right):
            yield from (left, right)
        case ast.UnaryOp(operand=part) | ast.Subscript(value=part, slice=ast.Slice(), ctx=ast.Load()):
            yield part
        case ast.AugAssign(target=target, value=value):
            yield ast.Assign([target], value, lineno=0)
        case ast.Constant(value=bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(value=int(number)):
            yield from (ast.Constant(number + each) for each in (1, -1))
        case ast.Constant(value=str(text)) if text:
            yield ast.Constant("")
        case ast.Call(func=called, args=args, keywords=named):
            yield from (each for each in args[:1] if not isinstance(each, ast.Starred | ast.Constant))
            yield from [called.value] if isinstance(called, ast.Attribute) else []
            yield from (_with(node, keywords=[each for each in named if each is not one]) for one in named)
        case ast.Attribute(attr=name, ctx=ast.Load()) if name in COUNTERPARTS:
            yield _with(node, attr=COUNTERPARTS[name])
        case ast.Name(id=name, ctx=ast.Load()) if name in COUNTERPARTS:
            yield ast.Name(COUNTERPARTS[name])


def _guesses(node: ast.expr | ast.AugAssign, function: Function) -> Iterator[str]:
    """They are many, and few of them make sense."""
    match node:
        case ast.Call(args=[one, other, *rest]):
            yield ast.unparse(_with(node, args=[other, one, *rest]))
        case ast.Name(id=name, ctx=ast.Load()) if name in (names := _bound_before(function, node.lineno)):
            yield from (each for each in names[:MOST_NAMES] if each != name)
            yield from (each.format(name) for each in WRAPS)


@lru_cache(1)
def _bound_before(function: Function, line: int) -> list[str]:
    """The latest first."""
    stored = (each for each in ast.walk(function) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
    bound = [(each.lineno, each.id) for each in stored if each.lineno < line]
    bound += [(0, each.arg) for each in ast.walk(function.args) if isinstance(each, ast.arg)]
    return list(dict.fromkeys(name for _, name in sorted(bound, reverse=True) if name not in ("self", "cls")))


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
