"""Parses a Rust expression, by respelling it as Python, whose operators bind in the same order.

Each name gets an underscore before it, or `VARIANT` if its path says that it is one.
`!` becomes `~`, the prefixes `*` and `&` become `+`, and `as` becomes `**`.
"""

import ast
import re
from functools import cache

UNREADABLE = "That is not among the expressions that can be read from memory."
VARIANT = "V"
TOKEN = re.compile(
    r"""(?x) b?"(?:\\.|[^"\\])*" | b?'(?:\\[^']+|\\'|[^'\\])'
    | \bas\ +(?:[ui](?:\d+|size)|f32|f64)\b | && | \|\| | [=!<>]= | << | >> | \.\.=? | &\ *mut\b
    | \.\d+ | 0x[\da-fA-F_]+ | \d[\d_]*(?:\.\d+)?(?:e-?\d+)?(?:[uif](?:\d+|size))?
    | (?:r\#)?\w+(?:::\w+)* | \S"""
)
SPELLINGS = {"&&": "and ", "||": "or ", "!": "~", "true": "(True)", "false": "(False)", "..": ":", "..=": ":1+"}
VALUE_END = re.compile(r"""[\w)\]'"]$""")


@cache
def parse(expression: str) -> ast.expr:
    words = [""]
    for token in TOKEN.findall(expression):
        words.append("+" if token[0] in "*&" and not VALUE_END.search(words[-1]) else _respelled(token))
    try:
        return ast.parse(" ".join(words).strip(), mode="eval").body
    except SyntaxError:
        raise SyntaxError(UNREADABLE) from None


def bounds(kind: str) -> tuple[int, int]:
    """Of a type of whole numbers."""
    count = 2 ** int(kind[1:].replace("size", "64"))
    least = -count // 2 if kind[0] == "i" else 0
    return least, least + count - 1


def _respelled(token: str) -> str:
    if token in SPELLINGS:
        return SPELLINGS[token]
    if bound := re.fullmatch(r"(?:std::)?([ui](?:\d\d?\d?|size))::(MIN|MAX)", token):
        least, most = bounds(bound[1])
        return f"({least if bound[2] == 'MIN' else most})"
    if token.startswith("as "):
        return f"** _{token.split()[1]}"
    if token.startswith("b'"):
        return f"{token}[0]"
    if token[-1] in "'\"":
        return re.sub(r"\\u\{(\w+)\}", lambda code: rf"\U{code[1]:0>8}", token)
    if token[0].isdigit():
        return token if token.startswith("0x") else re.sub(r"_?[uif]\w+$", "", token)
    if token[0] == "." and token[1:]:
        return f"._{token[1:]}"
    mark = VARIANT if re.search(r"\b[A-Z]\w*::[A-Z]\w*$", token) else "_"
    return mark + token.removeprefix("r#").rpartition("::")[2] if re.match(r"\w", token) else token
