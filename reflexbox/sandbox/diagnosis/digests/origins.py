"""Where the values of a failing line came from: back through assignments, calls, arguments and fields."""

import heapq
import re
from collections.abc import Callable, Collection, Iterable, Iterator

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests.names import (
    ASSIGNS,
    CHANGES,
    MAKERS,
    MUTATES,
    Names,
    Writer,
    class_of,
    writes_state,
)
from reflexbox.sandbox.diagnosis.project import Place, Project, indent, where
from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.diagnosis.source import NAME

MOST_STEPS = 300
MOST_ALIKE = 6
"""Of the places that write one name. With more, the name tells nothing."""
STEP, OWNER, ASIDE, NEARBY = 0.99, 0.7, 0.8, 0.3
"""What is left of a weight one step further back, for the object that has a field, for a line that only has a say in
the value, and for one that only runs in the same call."""
CHAIN = re.compile(rf"(?<![\w$\"'])({NAME})((?:(?:\??\.|::){NAME}|\[[\"']\w+[\"']\])*)(\()?")
LOOPS = re.compile(r"\s*(?:async )?for \(?(?:const |let |var )?(.+?) (?:in|of|:= range) (.*)")
OPENS = re.compile(r"\s*(?:async )?with (?=.* as (\w+):)(.*) as ")
KEYS = re.compile(r"""(?:\)|\[\d+\])\[["'](\w+)["']\]""")
"""Of what no name holds, such as a response."""
RETURNS = re.compile(r"\b(?:return|yield)\b(.*)|=>(.*[^{])$")
MEMBER = re.compile(r"""(?:has no attribute|reading|setting) '(\w+)'|\.(\w+) is not a function""")
OPERAND = r"[\w$](?:[\w$.\[\]\"'?]|\([^()]*\))*"
OPERATOR = re.compile(r"^ *[(\[{].*,|\w\{|\.\.|[-+*/%<>=!|`]|\w\[|\b(if|not|and|or)\b")
CONSTANT = re.compile(r"[\"']|\b(\d|(None|null|[Tt]rue|[Ff]alse|undefined)\b)")
PATTERN = re.compile(r"\b(re\.compile|RegExp|MustCompile|Regex::new)\(|^ */\S.*/\w*;?$")
WAITED = r"\b(await|return|yield|then|catch|Promise|void|for)\b|=>|(_task|gather|run\w*|_future|wait_for|append|push)\("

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
    def __init__(
        self,
        stack: list[Json],
        ran: set[Place],
        project: Project,
        before: Collection[Place] = (),
        *,
        knows: Callable[[Place], bool] = lambda _: False,
    ) -> None:
        """`stack` has the project's frames of the failure. Of the files in `ran`, no other lines are followed, except
        those that ran `before` it and left something behind. Nor are the other files that the watch `knows`."""
        self._stack, self._ran, self._before, self._project = list(map(where, stack)), ran, before, project
        self._covered, self._knows = {file for file, _ in ran}, knows
        self._names = Names.of(project, [file for file, _ in (*self._stack, *ran)])
        self._functions, self._globals = self._names.functions, self._names.globals
        self._arguments_at: dict[Place, str] = {}
        """Of the lines that are followed for one argument alone."""
        self._misspelt: dict[Place, tuple[str, str]] = {}
        """What a line writes, and the other spelling that is read."""

    def _live(self, writers: Iterable[Writer]) -> list[Writer]:
        return [each for each in writers if self._has_written(each[0])]

    def _has_written(self, place: Place) -> bool:
        return self._has_run(place) or (place in self._before and writes_state(self._text(place)))

    def _has_run(self, place: Place) -> bool:
        following = place[0], place[1] + 1
        if place[0].endswith(".rs") and following in self._ran and self._text(following).strip() == "}":
            return True  # a last line that is all inlined has no code of its own
        if place[0] not in self._covered:
            return not self._knows(place)
        return place in self._ran or place in self._stack or self._is_loaded(place)

    def _is_loaded(self, place: Place) -> bool:
        """A file's own statements run before any test does."""
        start = self._text(source.head(place, self._project))
        return bool(ASSIGNS.match(start) or start.startswith("class ")) and not source.function_name(start)

    def _text(self, place: Place) -> str:
        return source.code(place, self._project)

    def weights(self, message: str = "", part: str = "") -> dict[Place, float]:
        """From 1 down, by how directly each line feeds a `part` of the first, or the one that a `message` blames."""
        start = self._stack[0]
        ahead = [(-1.0, start, part or blamed(self._statement(start), message))]
        seen, found = set[object](), dict[Place, float]()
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
        if not self._text(place).rstrip().endswith(("(", "[", ",", "= {", "return {", "({")):
            return ""
        return " ".join(self._text((place[0], line)) for line, _ in list(self._project.body(place))[:12])

    def _value(self, place: Place) -> str:
        text = self._text(place)
        found = OPENS.match(text) or ASSIGNS.match(text) or LOOPS.match(text)
        return self._arguments_at.get(place) or (found[2] if found else text)

    def only_passes_on(self, place: Place) -> bool:
        """Whether the line has nothing but names, or calls of the project's own functions, or an empty start."""
        value = re.sub(r"""\[["']\w+["']\]""", "", self._value(place))
        calls = set(re.findall(rf"({NAME})\(", value)) - {"Ok", "Some", "append", "push"}
        if (found := ASSIGNS.match(self._text(place))) and "," in found[1] and not calls:
            return False  # it decides which part is which
        if re.fullmatch(r" *(0|\[\]|\{\}|None|null|(new \w+|\w+::new|set|dict|list)\(\));?", value):
            return True
        computes = OPERATOR.search(value) or source.CONDITION.match(value) or (not calls and CONSTANT.search(value))
        return not computes and calls <= self._functions.keys()

    def makers(self, part: str = "") -> list[Place]:
        """Of the lines that feed the first, those that make a value: they neither pass one on nor test one."""

        def makes(place: Place) -> bool:
            text, given = self._text(place), self._arguments_at.get(place, "(")
            is_plain = self.only_passes_on(place) or not ("(" in given or OPERATOR.search(given))
            is_plain |= bool(re.match(r"\s*return ([Tt]rue|[Ff]alse)\b", text))
            return not (is_plain or source.CONDITION.match(text) or source.is_in_test(place, self._project))

        return [place for place in self.weights(part=part) if place != self._stack[0] and makes(place)]

    def patterns(self, place: Place) -> list[Place]:
        """Where the regular expressions are written that the line uses by name."""
        names = re.findall(NAME, self._text(place))
        writers = (each for name in names for each in self._globals.get(name) or self._names.fields.get(name, []))
        made = (at for at, value in writers if at != place and PATTERN.search(value + self._rest(at)))
        return [(file, line + self._text((file, line)).endswith("(")) for file, line in made][:2]

    def is_constructor(self, function: Place) -> bool:
        return source.function_name(self._text(function)) in MAKERS

    def mistake(self, place: Place) -> str:
        """What may be wrong with the line, given what its names are."""
        text = self._text(place)
        shared = re.search(rf"^\s.*(?:[^=!<>]=|\breturn|\w:) ({NAME})[;,]?$", text)
        if shared and any(re.match(r" *[\[{]", value) for _, value in self._globals.get(shared[1], [])):
            return f"hands on `{shared[1]}` itself, which all calls share"
        if (part := re.match(rf"\s+(?:const |let )?({NAME}) = ({NAME})\[", text)) and part[2] in self._globals:
            changes = rf"\s*{re.escape(part[1])}( [|+]= [\[{{]|{MUTATES.pattern})"
            for line, each in self._project.body(source.head(place, self._project)):
                if line > place[1] and re.match(changes, each):
                    return f"names a part of `{part[2]}`, which line {line} changes for all calls"
        # Rust's compiler warns of a future that is not used.
        is_waited = re.search(WAITED, text) or source.function_name(text) or place[0].endswith(".rs")
        for called in () if is_waited else re.findall(rf"({NAME})\(", text):
            functions = self._functions.get(called, [])
            if place[0].endswith(".py") and f".{called}(" not in text:  # then it is no method
                functions = [each for each in functions if not self._text(each).partition("(")[2].startswith("self")]
            if functions and all(re.search(r"\basync\b", self._text(each)) for each in functions):
                return f"does not await `{called}`"
        return self._misspelling(place) if place in self._misspelt and place[0].endswith((".py", "js", "ts")) else ""

    def _misspelling(self, place: Place) -> str:
        """A name that is read too is only another name."""
        written, read = self._misspelt[place]
        reads = re.compile(rf"\.{re.escape(written)}\b(?! *=[^=])|\b(if|not|or|return) {re.escape(written)}\b").search
        is_read = any(written in text and reads(text) for _, text in self._project.all_lines([place[0]]))
        return "" if is_read else f"writes `{written}`, and `{read}` is read"

    def is_data(self, place: Place) -> bool:
        """Whether it names, passes or returns what is written out."""
        value = re.sub(r"^\s*return\b|\b([Tt]rue|[Ff]alse)\b", "", self._value(place))
        return not re.search(NAME, re.sub(r"""["']\w*["']|\w+:|\b\d\w*""", "", value))

    def delegates(self, place: Place) -> bool:
        """Whether it leaves some of its work to a function of the project's."""
        text = self._text(place)
        return not (source.function_name(text) or self._functions.keys().isdisjoint(re.findall(rf"({NAME})\(", text)))

    def _leads(self, place: Place, expression: str) -> Iterator[Lead]:
        for base, rest, called in CHAIN.findall(expression):
            names = [base, *re.findall(NAME, rest)]
            functions = self._few(self._functions.get(names.pop(), []), place) if called else []
            if not (called or names[1:] or base in self._globals):  # it may be a function that is handed on
                functions = self._few(self._functions.get(base, []), place) if self._is_handed(base, place) else []
            for function in functions:
                yield from self._results(function)
            share = 1.0
            for field in reversed(names[1:]):
                for getter in filter(self._is_getter, self._few(self._functions.get(field, []), place)):
                    yield from ((share * more, at, value) for more, at, value in self._results(getter))
                writers = self._few_writers(field, place)
                yield from ((share, at, value + self._rest(at)) for at, value in writers)
                share = OWNER if writers else share
            yield from ((share * more, at, value) for more, at, value in (self._of_name(base, place) if names else ()))
        for key in KEYS.findall(expression):
            yield from ((1, at, value + self._rest(at)) for at, value in self._few_writers(key, place))
        for block in source.around(place, self._project) if expression else ():
            test = source.condition((block[0], block[1] + 1), self._project) if "else" in self._text(block) else block
            if source.CONDITION.match(text := self._text(test)):
                yield ASIDE, test, text

    def _is_getter(self, function: Place) -> bool:
        above = self._text((function[0], function[1] - 1))
        return above.endswith("property") or self._text(function).lstrip().startswith("get ")

    def _is_handed(self, name: str, place: Place) -> bool:
        bound = rf"[(,] *{re.escape(name)}\b"
        return not re.search(bound, self._text(source.head(place, self._project)) if indent(self._text(place)) else "")

    def _few_writers(self, field: str, near: Place) -> list[tuple[Place, str]]:
        writers = self._live(self._names.fields.get(field, [])) or self._globals.get(field, [])
        for other in self._names.spellings(field):
            writers = [*writers, *(others := self._live(self._names.fields[other]))]
            self._misspelt |= {at: (other, field) for at, _ in others}
        places = self._few(list(dict.fromkeys(at for at, _ in writers)), near)
        return [each for each in writers if each[0] in places]

    def _few(self, places: list[Place], near: Place) -> list[Place]:
        return places if len(places) <= MOST_ALIKE else [each for each in places if each[0] == near[0]][:MOST_ALIKE]

    def _results(self, function: Place) -> Iterator[Lead]:
        """What it returns. Its other lines may change something, or choose between the returns."""
        above = function[0], function[1] - 1
        if decorator := re.match(r"\s*@([\w.]+)", self._text(above)):
            yield 1, above, f"{decorator[1]}("
        body = [(function[0], line) for line, text in self._project.body(function) if text.strip(" \t}")]
        for place in filter(self._has_run, [function, *body[:60]]):
            if found := RETURNS.search(text := self._text(place)):
                yield 1, place, (found[1] or found[2] or "") + self._rest(place)
            elif place != function and not source.function_name(text):
                is_tail = place[0].endswith(".rs") and not text.endswith((";", "{"))
                has_say = source.CONDITION.match(text) or CHANGES.match(text)
                yield 1 if is_tail else ASIDE if has_say else NEARBY, place, text if is_tail or has_say else ""

    def _of_name(self, name: str, place: Place, outer: Place | None = None) -> Iterator[Lead]:
        """`outer` is the function to look in, if not the line's own."""
        function = outer or source.head(place, self._project)
        named = re.compile(rf"(?<![\w$.]){re.escape(name)}(?![\w$])")
        in_function = bool(source.function_name(self._text(function))) or indent(self._text(place)) > 0
        loops = [each for each in [place, *source.around(place, self._project)] if source.LOOP.match(self._text(each))]
        later = [line for loop in loops[:1] for line, _ in self._project.body(loop) if line > place[1]]
        for line in [*later, *range(place[1] - 1, function[1] if in_function else 0, -1)]:
            at = place[0], line
            if name not in self._project.text(at):
                continue
            text = self._text(at)
            found = LOOPS.match(text) or OPENS.match(text) or ASSIGNS.match(text) or CHANGES.match(text)
            is_target = found and named.search(re.sub(r"(?<=\w)\[.*\]", "", found[1]))
            if found and is_target and (outer or self._has_written(at)) and not source.function_name(text):
                yield 1, at, (text.strip() if found.re is CHANGES else found[2]) + self._rest(at)
                is_whole = found.re in (LOOPS, OPENS) or re.search(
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
        if index is not None:
            yield from self._arguments(function, name, index, parameters[index].partition("=")[2])
        elif (outer := source.head(next(source.around(function, self._project), function), self._project)) != function:
            yield from self._of_name(name, function, outer) if source.function_name(self._text(outer)) else ()
        if index is None:
            writers = [each for each in self._globals.get(name, [])[:MOST_ALIKE] if "require(" not in each[1]]
            changes = self._live(self._names.changes.get(name, []))[:MOST_ALIKE] if writers else []
            yield from ((1, at, value + self._rest(at)) for at, value in [*writers, *changes])

    def _arguments(self, function: Place, name: str, index: int, default: str) -> Iterator[Lead]:
        called = source.function_name(self._text(function))
        called = class_of(function, self._project) if called in MAKERS else called
        calls = list(filter(self._has_run, self._names.calls.get(called, [])))
        for at in [each for each in calls if each in self._stack] or self._few(calls, function):
            arguments = source.items("(" + (self._text(at) + self._rest(at)).partition(f"{called}(")[2])
            given = [each.partition("=")[2] for each in arguments if each.startswith(f"{name}=")] or arguments[index:]
            self._arguments_at.setdefault(at, "".join(given[:1]))
            yield (1, at, given[0]) if given else (1, function, default)
