"""Finds a function in its source. Adapters name functions each in their own way, but all can stop at a line."""

import ast
import re
from difflib import get_close_matches
from typing import NamedTuple

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug.breakpoints import next_code

NAME = r"(?P<name>[\w$]+)"
DEFINITIONS = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?:function\b\s*\*?|fn\s|func\s+(?:\([^)]*\))?)\s*{NAME}\s*[(<\[]",
        rf"^\s*(?:\w+\s+)*[#*]?{NAME}<.*>\(.*\{{$",
        r"^\s*(?:\w+\s+)*\*?(?P<name>\[[\w.]+\])\(",
        rf"{NAME}\s*(?::[^=]+)?(?::?=|:)\s*(?:async\s+)?"
        r"(?:function\b|func\(|(?:<.*>)?\(.*\)[^()]*=>|[\w$]+\s*=>|\($)",
        rf"^\s*(?:[\w<>\[\],.?*]+\s+)*[#*]?{NAME}\s*(?:<[^(]*>)?\((?:[^;]*\)[^;()]*(?:\{{.*|=>.*)?)?\s*$",
    )
]
STATEMENT = re.compile(
    r"\s*(?:\}\s*)?(?:return|await|if|else|for|foreach|while|switch|match|catch|new|throw|go|defer)\b"
)
RESULTS = re.compile(r"\) \(((?:[^()]|\([^()]*\))*)\)\s*$")
ROLES = ("setter", "deleter")
OWNER = re.compile(r"\b(?:class|struct|impl)\b|^func \(")


class Function(NamedTuple):
    name: str
    """With its class before a dot, if it has one."""
    first_line: int
    """Of its body."""
    signature: str
    results: tuple[str, ...] = ()
    """The names that Go's may have."""
    role: str = ""
    """One of `ROLES`, if it shares its name with a getter."""


def find(file: str, lines: list[str], name: str) -> Function:
    known = _in_python(file, lines) if file.endswith(".py") else _in_braces(file, lines)
    wanted = re.sub(r"::|(?<=\w)(?=\[)", ".", name.replace("#", "")).removesuffix("()")
    owner, _, role = wanted.rpartition(".")
    if owner and role in ROLES and (accessors := [each for each in known if each.role == role]):
        known, wanted = accessors, owner
    ending = [each for each in known if f".{each.name}".endswith(f".{wanted}")]
    # A method of a prototype, or of an object, is known only by its own name.
    bare = [each for each in known if each.name == wanted.rpartition(".")[2] and file.endswith(("js", "ts"))]
    found = [each for each in ending if each.name == wanted] or ending or bare
    if len({each.name for each in found}) > 1:
        raise Problem(Code.INVALID, f"{file} has several: {', '.join(each.name for each in found)}. Name one.")
    if not found:
        alike = get_close_matches(wanted, [each.name for each in known], 8, 0)
        raise Problem(Code.NOT_FOUND, f"{file} defines no function {name}. Nearest: {', '.join(alike) or 'none'}.")
    chosen = ([each for each in found if not each.role] or found)[-1]  # overloads come before their body
    return chosen._replace(first_line=next_code(file, lines, chosen.first_line)) if file.endswith(".py") else chosen


def _in_python(file: str, lines: list[str]) -> list[Function]:
    def within(node: ast.AST, prefix: str) -> list[Function]:
        found = []
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                body = child.body[1:] if ast.get_docstring(child) is not None else child.body
                runs = [each for each in body if not isinstance(each, ast.Global | ast.Nonlocal)] or child.body
                names = " ".join(each.arg for each in ast.walk(child.args) if isinstance(each, ast.arg))
                roles = (each.attr for each in child.decorator_list if isinstance(each, ast.Attribute))
                role = next((each for each in roles if each in ROLES), "")
                found.append(Function(prefix + child.name, runs[0].lineno, names, role=role))
            named = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            found += within(child, f"{prefix}{child.name}." if named else prefix)  # type: ignore[attr-defined]
        return found

    try:
        return within(ast.parse("\n".join(lines)), "")
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Problem(Code.INVALID, f"{file} does not parse: {error}.") from None


def _in_braces(file: str, lines: list[str]) -> list[Function]:
    found, owner, owner_indent = [], "", 0
    for number, whole in enumerate(lines, 1):
        text = whole[:300].partition(" //")[0]
        if next_code(file, [text, "code"], 1) != 1 or text.strip() == "{":
            continue
        indent = len(text) - len(text.lstrip())
        if indent <= owner_indent:
            owner = ""
        if not owner and OWNER.search(text) and (named := _owner(text)):
            owner, owner_indent = f"{named}.", indent
        match = None if STATEMENT.match(text) else next(filter(None, (each.search(text) for each in DEFINITIONS)), None)
        if match and (body := _body(file, lines, number, match.end("name"))):
            receiver = text[: match.start("name")] if text.startswith("func (") else ""
            role = "setter" if text[: match.start("name")].split()[-1:] == ["set"] else ""
            found.append(Function(owner + match["name"], body[0], receiver + body[1], _results(file, body[1]), role))
    return found


def _results(file: str, signature: str) -> tuple[str, ...]:
    listed = RESULTS.search(signature) if file.endswith(".go") else None
    words = [each.split() for each in re.sub(r"\(.*?\)|\[.*?\]", "", listed[1]).split(",")] if listed else []
    are_named = any(each[1:] and each[0] not in ("chan", "<-chan", "chan<-", "func") for each in words)
    return tuple(each[0] for each in words if each and are_named)


def _owner(text: str) -> str | None:
    match = re.search(r"^func \(\w* ?\*?(\w+)|\bimpl\b.* for (\w+)|\b(?:class|struct|impl(?:<.*?>)?) (\w+)", text)
    return match and next(filter(None, match.groups()))


def _body(file: str, lines: list[str], line: int, column: int) -> tuple[int, str] | None:
    """Where the body that follows a name starts, and the text before it. None if the name was only a call."""
    text = "\n".join([lines[line - 1][column:1000], *(each[:1000] for each in lines[line : line + 30])])
    text = re.sub(r"^<.*>(?=\()", "", text)  # a type's parameters may hold an arrow
    depth = 0
    for token in re.finditer(r"=>\s*\{?|\{\}|[()\[\]{;]|\n(?!\s*(?:\{|where\b|=>|:))", text):
        depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
        if depth or token[0] in (")", "]", "{}"):
            continue
        if token[0] == ";" or (token[0] == "\n" and "where" not in text[: token.start()]):
            return None
        if token[0] != "\n":
            opened = line + text.count("\n", 0, token.end())
            rest = text[token.end() :].partition("\n")[0].partition("//")[0].strip()
            return (opened if rest else next_code(file, lines, opened + 1)), text[: token.start()]
    return None
