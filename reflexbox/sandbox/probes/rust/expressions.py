"""Rust's expressions, as far as reading memory goes. None of the program's code runs."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from . import lifetimes, parts, syntax
from .parts import Written, plain, text

MISTAKES = (LookupError, TypeError, ValueError, ArithmeticError, RecursionError)
SAME = ("as_bytes", "as_deref", "as_ref", "as_slice", "as_str", "borrow", "clone", "lock", "read")
"""Methods that give another view of one value."""
METHODS: dict[str, Callable[..., Any]] = {
    "len": parts.length,
    "is_empty": lambda value: not parts.length(value),
    "is_some": lambda value: parts.variant_name(value) == "Some",
    "is_none": lambda value: parts.variant_name(value) == "None",
    "is_ok": lambda value: parts.variant_name(value) == "Ok",
    "is_err": lambda value: parts.variant_name(value) == "Err",
    "strong_count": parts.strong_count,
    "unwrap": parts.unwrapped,
    "contains": parts.holds,
    "contains_key": lambda value, key: plain(key) in parts.entries(value),
    "starts_with": lambda value, part: parts.string(value).startswith(parts.string(part)),
    "ends_with": lambda value, part: parts.string(value).endswith(parts.string(part)),
}


def _remainder(left: Any, right: Any) -> Any:
    return abs(left) % abs(right) * (-1 if left < 0 else 1)


def _quotient(left: Any, right: Any) -> Any:
    return left / right if isinstance(left, float) else (left - _remainder(left, right)) // right


OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _quotient,
    ast.Mod: _remainder,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: lambda left, right: left << right % 128,
    ast.RShift: operator.rshift,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def evaluate(expression: str, frame: Any) -> Any:
    """Raises one of the `MISTAKES`, or `SyntaxError` or `NameError` for what it does not know."""
    return _value(syntax.parse(expression), frame)


def _value(node: ast.expr, frame: Any) -> Any:
    def value(part: ast.expr) -> Any:
        return _value(part, frame)

    match node:
        case ast.Constant(constant):
            return constant
        case ast.Name(name) if name[0] == syntax.VARIANT:
            return Written(name[1:])
        case ast.Name(name):
            return _named(name[1:], frame)
        case ast.Attribute(owner, name):
            return parts.field(value(owner), name[1:])
        case ast.Subscript(owner, ast.Slice(low, high, None)):
            return parts.span(value(owner), slice(*(each and plain(value(each)) for each in (low, high))))
        case ast.Subscript(owner, index):
            return parts.item(value(owner), plain(value(index)))
        case ast.Call(ast.Attribute(owner, name), arguments):
            return _call(name[1:], *map(value, [owner, *arguments]))
        case ast.Call(ast.Name(name), arguments) if name[1].isupper():
            return Written(f"{name[1:]}({', '.join(text(value(each)) for each in arguments)})")
        case ast.Call(ast.Name(name), [first, *others]):
            return _call(name[1:], *map(value, [first, *others]))
        case ast.Tuple(members):
            return Written(f"({', '.join(text(value(each)) for each in members)})")
        case ast.List(members):
            return list(map(value, members))
        case ast.UnaryOp(ast.UAdd(), operand):
            return value(operand)
        case ast.UnaryOp(ast.USub(), operand):
            return -plain(value(operand))
        case ast.UnaryOp(ast.Invert(), operand):
            return parts.inverted(value(operand))
        case ast.BoolOp(how, members):
            return (all if isinstance(how, ast.And) else any)(plain(value(each)) for each in members)
        case ast.BinOp(operand, ast.Pow(), ast.Name(kind)):
            return _cast(plain(value(operand)), kind[1:])
        case ast.BinOp(left, how, right) | ast.Compare(left, [how], [right]) if type(how) in OPERATORS:
            one, other = value(left), value(right)
            _check_variant(right, one)
            _check_variant(left, other)
            return OPERATORS[type(how)](*_alike(plain(one), plain(other)))
    raise SyntaxError(syntax.UNREADABLE)


def _named(name: str, frame: Any) -> Any:
    if name in (variables := lifetimes.named(frame)):
        return lifetimes.meant(variables[name], frame) or variables[name][-1]
    if name[0].isupper() and not name.isupper():
        return Written(name)
    raise NameError(f"This frame has no `{name}`. It has: {', '.join(variables)}.")


def _check_variant(node: ast.expr, compared: Any) -> None:
    """A misspelt variant, or a constant that was taken for one, would be unequal to anything."""
    head, arguments = (node.func, node.args) if isinstance(node, ast.Call) else (node, [])
    if not (isinstance(head, ast.Name) and head.id[1].isupper()):
        return
    name, names = head.id[1:], parts.variant_names(compared)
    if names and name not in names and name != parts.variant_name(compared):
        raise LookupError(f"There is no variant `{name}`. There are: {', '.join(names)[:500]}.")
    if not names and name.isupper():
        raise NameError(f"`{name}` is a constant, which cannot be read from memory.")
    if arguments and name == parts.variant_name(compared):
        for argument, (_, member) in zip(arguments, parts.members(compared, len(arguments)), strict=False):
            _check_variant(argument, member)


def _call(name: str, owner: Any, *arguments: Any) -> Any:
    if name in SAME:
        if name in ("as_bytes", "as_slice", "as_str"):
            parts.length(owner)  # an iterator has these too, and means something else by them
        return owner
    if name not in METHODS:
        raise LookupError(f"None of the program's code can be run. These are read from memory: {', '.join(METHODS)}.")
    return METHODS[name](owner, *arguments)


def _alike(*both: Any) -> tuple[Any, ...]:
    """To call two unlike values unequal would hide a mistake, and a long one is not written whole."""
    if len({type(each) if isinstance(each, str | Written) else int for each in both}) > 1:
        raise TypeError(f"{' and '.join(text(each)[:200] for each in both)} are not of one type.")
    if all(isinstance(each, Written) and "…" in each.text for each in both):
        raise TypeError("These are too large to compare. Compare their fields.")
    return both


def _cast(value: Any, kind: str) -> Any:
    if kind[0] == "f":
        return float(value)
    least, most = syntax.bounds(kind)
    if isinstance(value, float):
        return min(max(int(value), least), most)
    return ((ord(value) if isinstance(value, str) else value) - least) % (most - least + 1) + least
