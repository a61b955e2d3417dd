"""Variables as one readable line each: two levels deep, bounded, with secrets masked."""

import re
from contextlib import suppress
from dataclasses import dataclass

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.target import Frame, Target
from reflexbox.sandbox.secrets import looks_secret, mask, mask_text

LOOK_SECONDS = 4
MAX_LOCALS = 40
SHOWN_CHILDREN, OPENED = 12, 3
LINE = 200
RESULT = 1500
"""The characters of a variable in a list, and of an expression that was asked for."""
INDEX = re.compile(r"\[?\d+\]?")
QUALIFIERS = re.compile(r"(?:[\w.-]+/)+[\w.-]+\.|\b[a-z_]\w*(?:::|\.)")
TEXT = re.compile(r"""(?s)b?(["'])(.*)\1(?:…\((\d+) long\))?""")
BRACKETS = {"tuple": "({})", "set": "{{{}}}", "frozenset": "frozenset({{{}}})", "Set": "Set {{{}}}"}
ESCAPE = re.compile(r"\\(?:x..|u....|U.{8}|.)")
FORMATTED = re.compile(r"""(![rsa]|=|:[^:\[\]()'"]*)$""")
"""The end of a field of an f-string."""
MAPPING = re.compile(r"(?i)dict|map|^counter$|^object$")
"""Its entries keep their order. Of another value's fields, the blank ones come last."""
BLANK = re.compile(r"""(?:\S+ )?(?:nil|None|null|undefined|false|False|0|""|''|\[\]|\{\})""")


@dataclass
class Variable:
    name: str
    value: str
    type: str | None = None
    reference: int = 0
    """Lists its children until the app moves on. 0 if it has none."""
    changed: bool = False
    returned: bool = False


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _plain(raw: Json, limit: int) -> Variable:
    name, whole = str(raw["name"]), str(raw.get("value", ""))
    text = whole[: limit * 4]
    value = mask(name, text if limit > LINE else re.sub(r"\s*\n\s*", " ", text))
    if len(value) > limit and (quoted := TEXT.fullmatch(whole)):  # two long texts often differ only in that
        value = f"{value[: limit - 17]}…({quoted[3] or len(ESCAPE.sub('.', quoted[2]))} long)"
    value = cut(value, limit)
    reference = 0 if looks_secret(name, text) else raw.get("variablesReference") or 0
    return Variable(cut(name, 100), value, cut(raw.get("type") or "", 100) or None, reference)


async def children(target: Target, reference: int) -> list[Json]:
    return _shown(target, await target.adapter.children(target.ask, reference, LOOK_SECONDS))


def _shown(target: Target, reply: Json) -> list[Json]:
    return [shown for raw in reply.get("variables") or [] if (shown := target.variable(raw))]


async def describe(target: Target, raw: Json, limit: int = LINE, levels: int = 1) -> Variable:
    """A variable whose value is made of its children's, unless the adapter's own text already tells it all."""
    variable = _plain(raw, limit)
    variable.returned = target.adapter.returned(raw)
    if variable.reference and not target.adapter.is_whole(raw):
        with suppress(Problem):
            if inner := await _first_children(target, raw):
                for each in [each for each in inner[:SHOWN_CHILDREN] if levels and target.adapter.hides(each)][:OPENED]:
                    each["value"] = (await describe(target, each, max(LINE // 2, limit // 4), levels - 1)).value
                variable.value = _composed(variable, inner, raw.get("indexedVariables") or 0, limit)
    return variable


async def _first_children(target: Target, raw: Json) -> list[Json]:
    if (raw.get("indexedVariables") or 0) > 100:
        page = {"filter": "indexed", "start": 0, "count": SHOWN_CHILDREN}
        reply = await target.ask("variables", LOOK_SECONDS, variablesReference=raw["variablesReference"], **page)
        return _shown(target, reply)
    inner = await children(target, raw["variablesReference"])
    if len(inner) == 1 and inner[0]["name"][:1] in ("", "*") and inner[0].get("variablesReference"):
        return await children(target, inner[0]["variablesReference"])  # a pointer is not a level
    return inner


def _composed(variable: Variable, inner: list[Json], length: int, limit: int) -> str:
    sizes = [each["value"] for each in inner if each["name"] == "len()" and each["value"].isdigit()]
    inner = [each for each in inner if each["name"] != "len()"]
    listed = all(INDEX.fullmatch(each["name"]) for each in inner[:SHOWN_CHILDREN]) and variable.type != "dict"
    if variable.type == "Array" and any(each["name"] != str(at) for at, each in enumerate(inner[:SHOWN_CHILDREN])):
        listed = False  # it has holes
    is_record = not (listed or MAPPING.search(variable.type or ""))
    if is_record and sum(len(each["name"]) + len(each["value"]) for each in inner) > limit:
        inner.sort(key=lambda each: bool(BLANK.fullmatch(each["value"])))
    parts: list[str] = []
    for each in inner[: SHOWN_CHILDREN * limit // LINE]:
        child = _plain(each, max(60, limit // min(len(inner), 4)))
        part = child.value if listed else f"{child.name}: {child.value}"
        if parts and sum(map(len, parts)) + len(part) > limit:
            break
        parts.append(part)
    if (more := (int(sizes[0]) if sizes else max(length, len(inner))) - len(parts)) > 0:
        parts.append(f"… {more} more")
    kind = cut(QUALIFIERS.sub("", (variable.type or "").rpartition(": ")[2]), 40)
    form = BRACKETS.get(kind, "[{}]") if listed else "{{{}}}"
    return ("" if listed or kind in ("dict", "Object") else kind) + form.format(", ".join(parts))


async def described(target: Target, raws: list[Json]) -> list[Variable]:
    """One at a time. Of requests that reach debugpy together, each but the first waits a fifth of a second."""
    return [await describe(target, raw) for raw in raws]


async def scopes(target: Target, frame: Frame) -> list[Json]:
    return list((await target.ask("scopes", frameId=frame.handle)).get("scopes") or [])


async def scope(target: Target, frame: Frame, kind: str = "local") -> list[Json]:
    """The variables of a frame's scopes of one kind. Of two with one name, the inner or later hides the other."""
    offered = await scopes(target, frame)
    local = kind.startswith("local")
    chosen = [each for each in offered if (target.adapter.is_local(each) if local else kind in each["name"].lower())]
    if not chosen and not local:
        names = ", ".join(each["name"].lower() for each in offered)
        raise Problem(Code.NOT_FOUND, f"This frame has no {kind} scope. It has: {names}.")
    found: dict[str, Json] = {}
    for each in chosen:
        for name, raw in {raw["name"]: raw for raw in await children(target, each["variablesReference"])}.items():
            found.setdefault(name, raw)
    amendments = await target.adapter.amendments(target.ask, frame.handle) if local else []
    amended = {each["name"]: each for each in amendments}
    added = [each for name, each in amended.items() if name not in found]
    return [each for each in (*added, *(amended.get(name, raw) for name, raw in found.items())) if "value" in each]


async def results(target: Target, frame: Frame) -> list[Json]:
    """Of the calls that a step has just left."""
    is_costly = frame.library and target.adapter.has_costly_libraries
    found = await (target.adapter.amendments(target.ask, frame.handle) if is_costly else scope(target, frame))
    return list(filter(target.adapter.returned, found))


async def at_hand(target: Target, frame: Frame, source: str) -> list[Json]:
    """The locals, and those small variables of the functions round it that this source names."""
    found = await scope(target, frame)
    if target.adapter.has_closures:
        named = set(re.findall(r"(?<![\w$.])[\w$]+", source)) - {each["name"] for each in found}
        with suppress(Problem):
            outer = await scope(target, frame, "closure")
            found += [
                each | {"outer": True}
                for each in outer
                if each["name"] in named and len(each["value"]) <= LINE // 2 and "Function" not in each["type"]
            ]
    return found


async def evaluate(target: Target, expression: str, frame: Frame, limit: int = LINE) -> Variable:
    raw = await target.evaluate(expression, frame)
    return await describe(target, target.variable(raw) or raw, limit, 1 + (limit > LINE))


def complaint(problem: Problem) -> str:
    """Why an expression failed, without the traceback of the debugger's own code."""
    words = problem.message
    return mask_text((words.splitlines()[-1] if words.startswith("Traceback") else words)[:1000])


async def holds(target: Target, condition: str, frame: Frame) -> bool:
    """A condition that fails counts as true, so that a mistake in it shows at once."""
    try:
        value = str((await target.evaluate(condition, frame))["value"]).strip().lower()
    except Problem:
        return True
    return value not in ("false", "0", "none", "null", "nil", "undefined", "", "''", '""', "[]", "{}")


async def field(target: Target, owner: Json, name: str) -> Variable | None:
    """Found among its children, since to evaluate it might run a getter."""
    inner = await _first_children(target, owner) if owner.get("variablesReference") else []
    return next(iter(await described(target, [each for each in inner if each["name"].strip("\"'") == name])), None)


async def failure_of(target: Target, condition: str | None, frame: Frame) -> str | None:
    try:
        if condition:
            await target.evaluate(condition, frame)
    except Problem as problem:
        return complaint(problem)
    return None


async def _filled(target: Target, field: str, frame: Frame) -> str:
    if not ((frame.file or "").endswith(".py") and FORMATTED.search(field)):
        return (await evaluate(target, field, frame)).value
    quoted = (await evaluate(target, f'f"""{{{field}}}"""', frame)).value
    return mask(FORMATTED.sub("", field), TEXT.sub(r"\2", quoted))


async def interpolate(target: Target, message: str, frame: Frame) -> str:
    parts = re.split(r"\{([^{}]+)\}", message)
    for index in range(1, len(parts), 2):
        try:
            parts[index] = await _filled(target, parts[index], frame)
        except Problem as problem:
            parts[index] = f"<{cut(complaint(problem), 100)}>"
    return "".join(parts)
