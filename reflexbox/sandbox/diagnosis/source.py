"""The shape of source in any of the languages, read from its indentation and a few words. It may be wrong at times."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from reflexbox.sandbox.diagnosis.project import Place, Project, indent, is_test

REMEMBERED = 2**14
"""Lines, since each is read many times."""
NAME = r"[A-Za-z_$][\w$]*"
PATH = re.compile(rf"(?<![\w$#])(?<![^.]\.)({NAME}(?:\.#?{NAME})*)(\()?")
FUNCTION = re.compile(
    rf"\s*(?:[\w()]+ )*?(?:def|fn|function\*?|func(?: \([^)]*\))?) ({NAME})"
    rf"|\s*(?:\w+[ .])*({NAME}) *[=:] *(?:async )?(?:function\b|(?:\([^()]*\)|\w+)(?:: [^=]+)? *=>)"
    rf"|\s*(?:(?:async|static|[gs]et|public|private|protected|override) )*\*? ?"
    r"(?!(?:if|for|while|switch|catch|function|func|async|return|match|with)\b)"
    rf"(#?{NAME}|\[[\w.]+\])(?: ?\((?:[^()]|\(\))*\)(?:: .+)? \{{| \([\w, ]*\{{$)"
)
CLOSURE = re.compile(r"(\bfunc(tion)? ?\(.*|=>|\|) *\{$")
LOOP = re.compile(r"\s*(async )?(for|while|loop|do)\b")
REPEATS = re.compile(r"\b(for|while|loop)\b|\b(map|flatMap|forEach|filter|reduce|find|some|every|sort|sorted)\(")
CONDITION = re.compile(r"\s*(\} )?(else )?(if|elif|while|for|case|switch|match)\b")
EXIT = re.compile(r"(^\s*|^\s*if\b.*[:){] +)(return|continue|break|raise|throw)\b|\?;$")
NO_STATEMENT = re.compile(r"\s*($|#|//|/?\*|[)\]}]+[;,]?\s*$|(} )?(else|try|finally)\W*$)")
RUST_TEST = re.compile(r"#\[(cfg\((all\()?|\w+::|rs)?test\b")
OWNER = re.compile(r"func \(\w+ \*?(\w+)|impl\b.* (\w+)(?:<.*>)? \{|(?:\w+ )*class (\w+)")
STRING = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
LITERAL = re.compile(rf"(?<![f\w])({STRING.pattern})|\s(#|//)\s.*")


def code(place: Place, project: Project) -> str:
    """Less its comment, and what its plain strings say unless that is one word."""
    return _code(project.text(place), is_python=place[0].endswith(".py"))


@lru_cache(REMEMBERED)
def _code(text: str, *, is_python: bool) -> str:
    def kept(found: re.Match[str]) -> str:
        if found[2] == "//" and is_python:
            return found[0]
        return found[0] if re.fullmatch(r".\w+.", found[0]) else '""' if found[1] else ""

    return LITERAL.sub(kept, text).rstrip()


@lru_cache(REMEMBERED)
def function_name(text: str) -> str:
    found = FUNCTION.match(text)
    return "".join(found.groups("")) if found else ""


def opens_function(text: str) -> bool:
    return bool(function_name(text) or CLOSURE.search(text))


def calls(name: str) -> str:
    """A pattern for the calls of a function. It matches some definitions too."""
    return rf"(?<![\w$]){re.escape(name)}\("


def defines(text: str, pattern: str) -> bool:
    """Whether what the pattern finds is only the name of the function that the line starts."""
    return bool((name := function_name(text)) and re.search(pattern, f"{name}("))


def around(place: Place, project: Project) -> Iterator[Place]:
    """The first lines of the blocks that this one stands in, from the innermost to its function's."""
    while block := project.opener(place):
        yield (place := block)
        if function_name(project.text(block)):
            return


def scopes(place: Place, project: Project) -> list[Place]:
    """The loops around it, then its function or closure, which is line 0 if it has none."""
    found: list[Place] = []
    for block in around(place, project):
        if opens_function(project.text(block)):
            return [*found, block]
        found += [block] if LOOP.match(project.text(block)) else []
    return [*found, (place[0], 0)]


def condition(place: Place, project: Project) -> Place:
    """The line itself if it tests something, or else the test of the block that it is in."""
    if CONDITION.match(project.text(place)):
        return place
    file, line = next(around(place, project), place)
    if not re.match(r"\s*(\} )?else\W*$", text := project.text((file, line))):
        return file, line
    above = ((file, each) for each in range(line - 1, 0, -1))
    return next(
        (each for each in above if indent(project.text(each)) == indent(text) and CONDITION.match(project.text(each))),
        place,
    )


def paths(place: Place, project: Project) -> list[str]:
    """The names on a line and in the test that led to it, with their fields, less any method that is called."""
    test = condition(place, project)
    lines = [place, test] if CONDITION.match(project.text(test)) else [place]
    text = STRING.sub("", " ".join(code(each, project) for each in lines)).replace("?.", ".")
    found = (each[1].rpartition(".")[0] if each[2] else each[1] for each in PATH.finditer(text))
    return list(dict.fromkeys(filter(None, found)))


def head(place: Place, project: Project) -> Place:
    """Where its function starts, or else its statement at the top of the file."""
    return place if function_name(project.text(place)) else [place, *around(place, project)][-1]


def function_of(place: Place, project: Project) -> str:
    """Empty outside any function."""
    return function_name(project.text(head(place, project)))


def kin(places: list[Place], of: Place, project: Project) -> list[Place]:
    """Those in the same class or type as the other line, or all if there are none."""

    def owner(place: Place) -> tuple[str, str] | None:
        while outer := project.opener(place):
            place = outer
        found = OWNER.match(project.text(place))
        return found and (os.path.dirname(place[0]), "".join(found.groups("")))

    wanted = owner(of)
    return (wanted and [each for each in places if owner(each) == wanted]) or places


def is_in_body(place: Place, project: Project) -> bool:
    """Whether it runs when a function is called, and not when that is defined, as Python's parameters do."""
    file, start = head(place, project)
    above = (code((file, line), project) for line in range(start, place[1]))
    is_past_head = any(text.endswith(":") for text in above) if file.endswith(".py") else start < place[1]
    return is_past_head and bool(function_name(project.text((file, start))))


def is_in_test(place: Place, project: Project) -> bool:
    """Rust's tests share a file with what they test."""
    block: Place | None = place
    while block and block[0].endswith(".rs"):
        above = (project.text((block[0], line)).strip() for line in range(block[1] - 1, 0, -1))
        if any(map(RUST_TEST.match, takewhile(lambda text: text.startswith(("#[", "//")), above))):
            return True
        block = project.opener(block)
    return is_test(place[0])


def items(text: str) -> list[str]:
    """What is between the first bracket and its partner, split at its own commas."""
    found, depth = [""], 0
    for character in text.partition("(")[2]:
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            break
        if character == "," and not depth:
            found.append("")
        else:
            found[-1] += character
    return [each.strip() for each in found if each.strip()]
