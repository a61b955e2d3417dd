"""The shape of source in any of the languages, read from its indentation and a few words. It may be wrong at times."""

import re
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis.project import COMMENT, Place, Project, indent, is_test

NAME = r"[A-Za-z_$][\w$]*"
FUNCTION = re.compile(
    rf"\s*(?:[\w()]+ )*?(?:def|fn|function\*?|func(?: \([^)]*\))?) ({NAME})"
    rf"|\s*(?:\w+[ .])*({NAME}) *[=:] *(?:async )?(?:function\b|(?:\([^()]*\)|\w+)(?:: [^=]+)? *=>)"
    rf"|\s*(?:(?:async|static|get|public|private) )*(?!(?:if|for|while|switch|catch|function|func)\b)"
    rf"(#?{NAME})\([^()]*\)(?:: .+)? \{{"
)
CLOSURE = re.compile(r"(\bfunc(tion)? ?\(.*|=>|\|) *\{$")
LOOP = re.compile(r"\s*(async )?(for|while|loop|do)\b")
REPEATS = re.compile(r"\b(for|while|loop)\b|\b(map|flatMap|forEach|filter|reduce|find|some|every|sort|sorted)\(")
CONDITION = re.compile(r"\s*(\} )?(else )?(if|elif|while|for|case|switch|match)\b")
EXIT = re.compile(r"(^\s*|^\s*if\b.*[:){] +)(return|continue|break|raise|throw)\b|\?;$")
LITERAL = re.compile(r"""(?<![f\w])("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\s(#|//)\s.*""")


def code(text: str) -> str:
    """Less its comment, and what its plain strings say unless that is one word."""
    return LITERAL.sub(lambda found: found[0] if re.fullmatch(r".\w+.", found[0]) else '""' if found[1] else "", text)


def function_name(text: str) -> str:
    found = FUNCTION.match(text)
    return "".join(found.groups("")) if found else ""


def around(place: Place, project: Project) -> Iterator[Place]:
    """The first lines of the blocks that this one stands in, from the innermost to its function's."""
    depth = indent(project.text(place))
    for line in range(place[1] - 1, 0, -1):
        text = project.text((place[0], line))
        if text.strip() and indent(text) < depth and not (COMMENT.match(text) or text.lstrip().startswith(")")):
            yield place[0], line
            depth = indent(text)
            if not depth or function_name(text):
                return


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


def head(place: Place, project: Project) -> Place:
    """Where its function starts, or else its statement at the top of the file."""
    return place if function_name(project.text(place)) else [place, *around(place, project)][-1]


def is_in_test(place: Place, project: Project) -> bool:
    """Rust's tests share a file with what they test."""
    file, line = head(place, project)
    return is_test(file) or bool(re.search(r"#\[(\w+::)?test\b", project.text((file, line - 1))))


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


def ways_past(duty: Place, pattern: str, project: Project, since: str = "") -> list[Place]:
    """The lines by which its function can miss this one, which matches `pattern`: exits before it, then its condition.

    With `since`, only the exits after a line that matches that count.
    """
    file, blocks = duty[0], list(around(duty, project))
    if any(re.match(r"\s*(\} )?(finally|defer)\b", project.text(each)) for each in [duty, *blocks]):
        return []
    start = next((each for each in blocks if CLOSURE.search(project.text(each))), [duty, *blocks][-1])
    loops = {each for each in blocks if LOOP.match(project.text(each))}
    first = max(
        (line for line in range(start[1], duty[1]) if since and re.search(since, project.text((file, line)))),
        default=start[1],
    )
    found = []
    for place in ((file, line) for line in range(first + 1, duty[1])):
        if not (leaves := EXIT.search(code(project.text(place)))):
            continue
        outer = list(around(place, project))
        loop = next((each for each in outer if LOOP.match(project.text(each))), None)
        is_inner = any(CLOSURE.search(project.text(each)) and each not in blocks for each in outer)
        block = (project.text((file, line)) for line in range(max(first, [place, *outer][:2][-1][1]), place[1] + 1))
        if not (is_inner or any(re.search(pattern, text) for text in block)):
            found += [place] if leaves[2] not in ("continue", "break") or loop in loops else []
    guards = [each for each in blocks[:1] if each[1] > first and re.match(r"\s*(if|try)\b", project.text(each))]
    others = (text for _, text in project.body(start))
    return found + (guards if sum(bool(re.search(pattern, text)) for text in others) == 1 else [])
