"""Where the values of a failing line came from: back through assignments, calls, arguments and fields."""

import heapq
import re
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import Place, Project, indent, where
from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.diagnosis.source import NAME

MOST_STEPS = 300
MOST_ALIKE = 6
"""Of the places that write one name. With more, the name tells nothing."""
STEP, OWNER, ASIDE, NEARBY = 0.98, 0.7, 0.8, 0.3
"""What is left of a weight one step further back, for the object that has a field, for a line that only has a say in
the value, and for one that only runs in the same call."""
CHAIN = re.compile(rf"(?<![\w$\"'])({NAME})((?:(?:\??\.|::){NAME}|\[[\"']\w+[\"']\])*)(\()?")
ASSIGNS = re.compile(
    r"\s*+(?:if |(?:export |pub )?(?:const|let|var|static) (?:mut )?)?"
    r"([^=(]+?|\([^=]+\)) *(?::|[-+*/|&?]*)=(?![=>])(.*)"
)
LOOPS = re.compile(r"\s*(?:async )?for \(?(?:const |let |var )?(.+?) (?:in|of|:= range) (.*)")
CHANGES = re.compile(rf"\s*(?:await |del |delete )?({NAME}(?:\.{NAME})*?)(?:\[.*\])?\.(\w+\(.*)")
ENTRY = re.compile(rf"""[{{(,]\s*["']?({NAME})["']?(?:: |=(?!=))([^,]+)|(?<=[{{,] )({NAME})(?=,| \}})""")
RETURNS = re.compile(r"\b(?:return|yield)\b(.*)|=>(.*[^{])$")
MEMBER = re.compile(r"""(?:has no attribute|reading|setting) '(\w+)'|\.(\w+) is not a function""")
OPERAND = r"[\w$.\[\]\"'?]+(?:\([^()]*\))?"
OPERATOR = re.compile(r"\w\{|\.\.\.|[-+*/%<>=!|`]|\w\[|\b(if|not|and|or)\b")
CONSTANT = re.compile(r"[\"']|\b(\d|(None|null|[Tt]rue|[Ff]alse|undefined)\b)")
MAKERS = ("__init__", "constructor")

Lead = tuple[float, Place, str]
"""How much of the weight goes on, to which line, and to which expression in it."""


def blamed(text: str, message: str) -> str:
    """The part of a line that an error's message speaks of."""
    if (member := MEMBER.search(message)) and (found := re.search(rf"({OPERAND})\.{member[1] or member[2]}\b", text)):
        return found[1]
    if message.startswith("KeyError") and (found := re.search(r"([\w.]+)\[[^\"']", text)):
        return found[1]
    if re.search(r"(?i)divi\w+ .*zero", message) and (found := re.search(r" (?:/+|%) (.*)", text)):
        return found[1]
    found = ASSIGNS.match(text)
    return found[2] if found and not re.search(r"[.\[]", found[1]) else text


class Origins:
    def __init__(self, stack: list[Json], ran: set[Place], project: Project) -> None:
        """`stack` has the project's frames of the failure. Of the files in `ran`, no other lines are followed."""
        self._stack, self._ran, self._project = list(map(where, stack)), ran, project
        self._covered = {file for file, _ in ran}
        self._functions: dict[str, list[Place]] = {}
        self._calls: dict[str, list[Place]] = {}
        self._fields: dict[str, list[tuple[Place, str]]] = {}
        self._globals: dict[str, list[tuple[Place, str]]] = {}
        self._arguments_at: dict[Place, str] = {}
        """Of the lines that are followed for one argument alone."""
        for place, text in project.all_lines([file for file, _ in (*self._stack, *ran)]):
            self._index(place, source.code(text))

    def _index(self, place: Place, text: str) -> None:
        if name := source.function_name(text):
            if name in MAKERS:
                name = self._class_of(place)
            self._functions.setdefault(name, []).append(place)
        elif not indent(text) and (found := ASSIGNS.match(text)):
            self._globals.setdefault(re.split(r"[: ]", found[1])[0], []).append((place, found[2]))
        if name or not self._has_run(place):
            return
        for called in re.findall(rf"({NAME})\(", text):
            self._calls.setdefault(called, []).append(place)
        found = ASSIGNS.match(text) or CHANGES.match(text)
        if found and (field := re.search(rf"""(?:\.|\[["'])({NAME})(["']\]|\[.*\])?$""", found[1])):
            self._fields.setdefault(field[1], []).append((place, found[2]))
        for key, value, alone in ENTRY.findall(f"{{ {text.strip()}" if text.endswith(",") else text):
            self._fields.setdefault(key or alone, []).append((place, value or alone))

    def _class_of(self, method: Place) -> str:
        lines = reversed(self._project.lines(method[0])[: method[1]])
        return next((found[1] for text in lines if (found := re.search(r"\bclass (\w+)", text))), "")

    def _has_run(self, place: Place) -> bool:
        if (
            place[0].endswith(".rs")
            and (place[0], place[1] + 1) in self._ran
            and self._text((place[0], place[1] + 1)).strip() == "}"
        ):
            return True  # a last line that is all inlined has no code of its own
        return place in self._ran or place[0] not in self._covered or place in self._stack or self._is_loaded(place)

    def _is_loaded(self, place: Place) -> bool:
        """A file's own statements run before any test does."""
        start = self._text(source.head(place, self._project))
        return bool(ASSIGNS.match(start)) and not source.function_name(start)

    def _text(self, place: Place) -> str:
        return source.code(self._project.text(place))

    def weights(self, message: str = "", part: str = "") -> dict[Place, float]:
        """From 1 down, by how directly each line feeds a `part` of the first, or the one that a `message` blames."""
        start = self._stack[0]
        ahead, seen, found = (
            [(-1.0, start, part or blamed(self._statement(start), message))],
            set[object](),
            dict[Place, float](),
        )
        while ahead and len(seen) < MOST_STEPS:
            weight, place, expression = heapq.heappop(ahead)
            if (place, expression) not in seen:
                seen.add((place, expression))
                found.setdefault(place, -weight)
                for share, at, value in self._leads(place, expression):
                    heapq.heappush(ahead, (weight * share * STEP, at, value))
        return found

    def _statement(self, place: Place) -> str:
        """With the lines that continue it, and with its condition if it only gives up."""
        text = self._text(place)
        if re.match(r"\s*(raise|throw|panic|t\.(Error|Fatal|Fail)|return.*Err)", text):
            text = " ".join([text, *map(self._text, list(source.around(place, self._project))[:-1][:1])])
        return text + self._rest(place)

    def _rest(self, place: Place) -> str:
        opens = self._text(place).rstrip().endswith(("(", "[", ",", "= {", "return {", "({"))
        return " ".join(source.code(text) for _, text in list(self._project.body(place))[:12]) if opens else ""

    def _value(self, place: Place) -> str:
        text = self._text(place)
        found = ASSIGNS.match(text) or LOOPS.match(text)
        return self._arguments_at.get(place) or (found[2] if found else text)

    def only_passes_on(self, place: Place) -> bool:
        """Whether the line has nothing but names, or calls of the project's own functions, or an empty start."""
        value = re.sub(r"""\[["']\w+["']\]""", "", self._value(place))
        calls = set(re.findall(rf"({NAME})\(", value)) - {"Ok", "Some"}
        if re.fullmatch(r" *(0|\[\]|\{\}|None|null);?", value):
            return True
        computes = OPERATOR.search(value) or source.CONDITION.match(value) or (not calls and CONSTANT.search(value))
        return not computes and calls <= self._functions.keys()

    def is_data(self, place: Place) -> bool:
        """Whether it gives a name to what is written out."""
        names = re.sub(r"""["']\w*["']|\w+:|\b\d\w*""", "", self._value(place))
        return bool(ASSIGNS.match(self._text(place))) and not re.search(NAME, names)

    def _leads(self, place: Place, expression: str) -> Iterator[Lead]:
        for base, rest, called in CHAIN.findall(expression):
            names = [base, *re.findall(NAME, rest)]
            functions = self._few(self._functions.get(names.pop(), []), place) if called else []
            for function in functions:
                yield from self._results(function)
            share = 1.0
            for field in reversed(names[1:]):
                writers = self._few_writers(field, place)
                yield from ((share, at, value + self._rest(at)) for at, value in writers)
                share = OWNER if writers else share
            yield from ((share * more, at, value) for more, at, value in (self._of_name(base, place) if names else ()))
        for block in source.around(place, self._project) if expression else ():
            test = source.condition((block[0], block[1] + 1), self._project) if "else" in self._text(block) else block
            if source.CONDITION.match(text := self._text(test)):
                yield ASIDE, test, text

    def _few_writers(self, field: str, near: Place) -> list[tuple[Place, str]]:
        writers = self._fields.get(field, [])
        places = self._few(list(dict.fromkeys(at for at, _ in writers)), near)
        return [each for each in writers if each[0] in places]

    def _few(self, places: list[Place], near: Place) -> list[Place]:
        return places if len(places) <= MOST_ALIKE else [each for each in places if each[0] == near[0]][:MOST_ALIKE]

    def _results(self, function: Place) -> Iterator[Lead]:
        """What it returns. Its other lines may change something, or choose between the returns."""
        body = [(function[0], line) for line, text in self._project.body(function) if text.strip(" \t}")]
        for place in filter(self._has_run, [function, *body[:60]]):
            if found := RETURNS.search(text := self._text(place)):
                yield 1, place, (found[1] or found[2] or "") + self._rest(place)
            elif place != function:
                is_tail = place[0].endswith(".rs") and not text.endswith((";", "{"))
                has_say = source.CONDITION.match(text) or CHANGES.match(text)
                yield 1 if is_tail else ASIDE if has_say else NEARBY, place, text if is_tail or has_say else ""

    def _of_name(self, name: str, place: Place) -> Iterator[Lead]:
        function, named = source.head(place, self._project), re.compile(rf"(?<![\w$.]){re.escape(name)}(?![\w$])")
        in_function = bool(source.function_name(self._text(function))) or indent(self._text(place)) > 0
        loops = [each for each in [place, *source.around(place, self._project)] if source.LOOP.match(self._text(each))]
        later = [line for loop in loops[:1] for line, _ in self._project.body(loop) if line > place[1]]
        for line in [*later, *range(place[1] - 1, function[1] if in_function else 0, -1)]:
            at = place[0], line
            text = self._text(at)
            found = LOOPS.match(text) or ASSIGNS.match(text) or CHANGES.match(text)
            if found and named.search(found[1]) and self._has_run(at) and not source.function_name(text):
                yield 1, at, (text.strip() if found.re is CHANGES else found[2]) + self._rest(at)
                is_whole = found.re is LOOPS or re.search(
                    rf"(^|[ ,({{]){re.escape(name)}(: .*|,.*|[ )}}]*) :?= ", text.strip()
                )
                if is_whole and line < place[1] and indent(text) <= indent(self._text(place)):
                    return
        if self._text(function).startswith(f"func ({name} "):
            owned = re.compile(rf"([\w.]+)\.{source.function_name(self._text(function))}\(")
            for at in self._stack:
                if call := owned.search(self._text(at)):
                    self._arguments_at.setdefault(at, call[1])
                    yield 1, at, call[1]
        parameters = source.items(re.sub(r"^func \([^)]*\)", "", self._text(function)))
        parameters = [each for each in parameters if not re.fullmatch(r"(&(mut )?)?self|cls", each)]
        index = next((index for index, each in enumerate(parameters) if named.search(each.partition("=")[0])), None)
        if index is None:
            writers = self._globals.get(name, [])[:MOST_ALIKE]
            yield from ((1, at, value + self._rest(at)) for at, value in writers if "require(" not in value)
        else:
            yield from self._arguments(function, name, index, parameters[index].partition("=")[2])

    def _arguments(self, function: Place, name: str, index: int, default: str) -> Iterator[Lead]:
        called = source.function_name(self._text(function))
        called = self._class_of(function) if called in MAKERS else called
        calls = self._calls.get(called, [])
        for at in [each for each in calls if each in self._stack] or self._few(calls, function):
            arguments = source.items("(" + (self._text(at) + self._rest(at)).partition(f"{called}(")[2])
            given = [each.partition("=")[2] for each in arguments if each.startswith(f"{name}=")] or arguments[index:]
            self._arguments_at.setdefault(at, "".join(given[:1]))
            yield (1, at, given[0]) if given else (1, function, default)
