"""A wait is ended by some other line. These are such lines, and what may have kept them from it."""

import re
from collections.abc import Iterator
from os.path import dirname

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import contexts
from reflexbox.sandbox.diagnosis.digests.causes import (
    LIKELIER,
    LIKELY,
    POSSIBLE,
    SEEN,
    STRONG,
    WEAK,
    WITNESSED,
    Cause,
    scaled,
)
from reflexbox.sandbox.diagnosis.digests.names import ASSIGNS
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.digests.skips import MOST, TRIES, Duty, Skips
from reflexbox.sandbox.diagnosis.project import Place, Project, frame_at, last_name, where
from reflexbox.sandbox.diagnosis.sight import Json

TAKES = (
    r"\.(acquire\w*|Acquire|R?Lock|lock|connect|getconn|getConnection|checkout|borrow|take|Conn|Begin\w*|Query\w*)\("
)
GIVES = r"\.(release\w*|Release|R?Unlock|unlock|putconn|checkin|[cC]lose|Commit|Rollback|forget)\("
ENDS = {
    "wait": r"{}\.(set|notify\w*|Done|Signal|Broadcast|count_down)\(",
    "join": r"{}\.task_done\(",
    "get": r"{}\.put\w*\(",
    "put": r"{}\.get(_nowait)?\(",
    "await": r"{}\.set_(result|exception)\(",
    "result": r"{}\.set_(result|exception)\(",
    "receive": r"{0} <- |close\([\w.]*{0}\)|{0}\.send\(|drop\({0}\)",
    "send": r"<-(?!chan\b)[\w.]*{0}\b(?![.(])|range [\w.]*{0}\b|{0}\.recv\w*\(",
    "read": r"{0}\.(send(all)?|[wW]rite\w*)\(|Fprint\w*\({0}",
    "stream": r"{0}\.(end|close)\(|{0}\.push\(null\)",
}
"""By the kind of wait, what would end it."""
MEMBER = r"(?:\[[^\]]*\]|\.(?:pop|get)\([^()]*\))?"
"""After the name of a collection of such things."""
WAITS = {
    "await": r"\bawait ([\w.]+)(?:\[.*\])?$",
    "read": r"(\w+)(?:\(\))?\.(?:read_?line|recv(?=\(\w)|Read(?:String|Bytes|Line))\(",
    "wait": r"([\w.]+)\.(?:wait|notified)\w*\(",
    "receive": r"(?:^\s*|case |= |return )<-([\w.]+)|\brange ([\w.]+)"
    r"|([\w.]+)\.(?:recv\w*|iter)\(\)|\bfor \w+ in &?(\w+) \{",
    "send": r"([\w.]+)(?<!case)(?<!return) <- |([\w.]+)\.send\(.*(?:await|unwrap|expect)",
    "stream": r"for await .* of ([\w.]+)|\b(?:finished|pipeline)\(([\w.]*)"
    r"|([\w.]+)\.on(?:ce)?\(.(?:end|finish|close)\b",
}
"""How a kind of wait is written, for where the runtime does not tell."""
BOUNDS = (
    r"make\(chan|NewTicker|Barrier(::new)?\(|Queue\((?!Generic)\w|\bPIPE\b|\bpiped\(|channel(::<.*>)?\(|Executor\(\w"
)
QUERIES = re.compile(r"\.(execute\w*|query|Exec\w*|Query\w*|commit)\(")
BEGINS, COMMITS = r"""["'`](UPDATE|INSERT|DELETE|BEGIN)\b|\.[bB]egin\w*\(""", r"(?i)\b(commit|rollback)\b"
FUTURES = r"\b(create_future|Future)\("
TICKS = re.compile(r"^time\.|\.(C|Context)$")
"""Go's timers, and a request's context, which its client ends."""
KEEPS = r"\b{0}( :?= make\(chan| <- )|(<-|close\(|range ){0}\b"
"""The uses of a channel that give it no other name."""
ONE_OF_MANY = 0.8
"""What is left of a weight if other cases of a `select` would end the wait too."""
CLOSES = r"\b{0}(\.\w+)?\.(a?close|Close|Stop|destroy|release)\("
LEAVES = r"\b(raise|return|break)\b"
ANSWERS = r"\b(next|done)\(|\b(res|response|reply)\b.*\.(send\w*|json|end|render|redirect)\("
CALL_BACK = Duty(r"(?<![\w.$])(callback|cb|done|next)\(", "call back")
HEARS = re.compile(r"""\b(?:once|on)\((?:[\w.]+, *)?["']([\w:-]+)["']""")
PARSES = r"\b(express|bodyParser)\.(json|urlencoded|raw|text)\("
EMITS = r"""\bemit\(["']({})["']"""


def of_stack(own: list[Json], holds: list[Json], project: Project) -> Iterator[Cause]:
    """The call that was made with a lock held or on an event loop, and one that came back to where it waits."""
    heads = [source.head(where(frame), project) for frame in own]
    for held in filter(None, map(project.place, holds)):
        if (start := source.head(held, project)) in heads[1:]:
            call = where(own[heads.index(start, 1)])
            if call != start:  # a frame that the compiler has made, as for a test of Rust's
                yield Cause(STRONG, call, f"makes this call with what it took at line {held[1]}")
    coroutines = [frame for frame, start in zip(own, heads, strict=True) if "async def " in project.text(start)]
    if coroutines and coroutines[0] is not own[0]:
        note = "makes this call on the event loop, which runs nothing else until it returns"
        yield Cause(STRONG, where(coroutines[0]), note)
    again = next((depth for depth, start in enumerate(heads) if start in heads[: max(0, depth - 1)]), None)
    if again and heads[again - 1] != heads[again] and source.function_name(project.text(heads[again])):
        yield Cause(STRONG, where(own[again - 1]), "leads back into the function that called it, which waits")


def bounds(own: list[Json], name: str, project: Project) -> list[Cause]:
    """Where what it waits on was made, if that gave it a size."""
    made = (each for each in Origins(own, set(), project).weights(part=name) if re.search(BOUNDS, project.text(each)))
    return [Cause(LIKELY, place, "makes what is waited on, and sets how much that takes") for place in made][:1]


def not_closed(made: Place, skips: Skips) -> Iterator[Cause]:
    """A response, a file or a connection."""
    text = skips.project.text(made)
    if found := ASSIGNS.match(text):
        name = re.escape(found[1].partition(",")[0].strip())
        duty = Duty(CLOSES.format(name), "close it", re.escape(text.strip()))
        yield from skips.unpaired(duty, [made[0]])


class Duties:
    """Of one that waits."""

    def __init__(self, own: list[Json], others: list[Place], skips: Skips) -> None:
        """`others` has the lines on every other waiter's stack."""
        self._own, self._others, self._skips, self._project = own, others, skips, skips.project
        self._here, self._files, self._text = where(own[0]), [each["file"] for each in own], skips.project.text

    def of_wait(self, waits: Json) -> Iterator[Cause]:
        name, method = waits.get("name") or "", waits.get("method")
        texts = [self._text(where(frame)) for frame in self._own[:3]]
        taken = next(filter(None, (re.search(rf"([\w$]+){TAKES}", text) for text in texts)), None)
        if waits.get("lock") or (taken and taken[1] not in ("self", "this")):
            yield from self._of_lock(last_name(name) if waits.get("lock") or not taken else taken[1])
        if name and method in ENDS:
            yield from self._of_kind(method, name, waits.get("type", ""))
        elif not waits.get("lock"):
            cases = list(self._project.body(self._here)) if "select" in texts[0] else []
            found = self._as_written([texts[0], *(text for _, text in cases)])
            yield from scaled(found, ONE_OF_MANY if sum("case " in text for _, text in cases) > 2 else 1)
        if self._own[0].get("calls", "").startswith("http."):  # a response that is left open keeps its connection
            yield from not_closed(self._here, self._skips)
        if QUERIES.search(texts[0]):
            yield from self._skips.unpaired(Duty(COMMITS, "end the transaction", BEGINS), self._files)
        if made := self._project.own([waits]):
            yield from self._of_promise(where(made[0]))
        yield from self._of_event(self._here)
        yield from self._uncancellable()
        yield from self._decided([*made, *self._own])

    def _decided(self, frames: list[Json]) -> Iterator[Cause]:
        """It may be that it should not wait at all. These made what the wait and the tests before it read."""
        here, history = where(frames[0]), self._skips.history
        if not history.knows(here):
            return
        inside = [(here[0], line) for line, _ in self._project.body(here)]
        before = [(here[0], line) for line in range(self._head(here)[1] + 1, here[1])]
        tests = [each for each in before if source.CONDITION.match(self._text(each)) and each in history.ran][-2:]
        read = " ".join(source.code(each, self._project) for each in (*tests, *inside) if each in history.ran)
        makers = [each for each in self._skips.origins(frames).makers(read or "0")[: 2 * MOST] if each not in inside]
        for weight, place in zip((LIKELIER, POSSIBLE), history.latest(makers), strict=False):
            yield Cause(weight, place, f"feeds whether line {here[1]} waits, and for what")

    def _as_written(self, texts: list[str]) -> Iterator[Cause]:
        for method, pattern in WAITS.items():
            for found in filter(None, (re.search(pattern, text) for text in texts)):
                name = "".join(found.groups(""))
                yield from () if TICKS.search(name) else self._of_kind(method, name, "")

    def _of_kind(self, method: str, whole: str, kind: str) -> Iterator[Cause]:
        """A thing may go by another name where its wait is ended, so any of its kind counts for something."""
        name = last_name(whole)
        if any(f"signal.Notify({whole}," in text for _, text in self._project.body(self._head(self._here))):
            return
        purpose = f"end the wait for `{name}`"
        ends = ENDS[method].format(re.escape(name) + MEMBER)
        if name == "Done":
            ends = contexts.cancels(self._find(contexts.DERIVES.pattern), self._project)
        named = Duty(rf"(?<![\w$])(?:{ends})", purpose, FUTURES if method in ("await", "result") else "")
        found = alike = [each for each in self._find(named.pattern) if each != self._here]
        if self._is_local(whole, self._here):  # then another function's local of that name is another thing
            found = [at for at in found if self._head(at) == self._head(self._here) or not self._is_local(name, at)]
        yield from self._missed(named, found)
        yield from self.undone(name) if name else ()
        any_name = named._replace(pattern=ENDS[method].format(r"\w+"))
        others = [each for each in self._find(any_name.pattern) if each not in (self._here, *alike)]
        if len(others) < MOST - 1 and not self._has_one_name(whole):  # too many tell nothing
            near = [each for each in others if dirname(each[0]) in map(dirname, self._files)]
            yield from scaled(self._missed(any_name, near), 0.6 if found else 0.97)
        is_rusts_receive = self._here[0].endswith(".rs") and method == "receive"
        is_full = method in ("put", "send") or not (found or others) or is_rusts_receive
        yield from scaled(bounds(self._own, whole, self._project), 1 if is_full or "Future" in kind else 0.7)
        if kind == "WaitGroup":
            for each in self._skips.find(rf"{re.escape(name)}\.Add\((?!1\))", self._files):
                yield Cause(LIKELY, each, f"sets how many `{name}` waits for")
            for each in map(where, self._project.search(r"func.*\w sync\.WaitGroup[,)]", self._files)):
                yield Cause(STRONG, each, "takes a copy of the WaitGroup")
        elif name == "Done":
            yield from contexts.causes(list(self._skips.origins(self._own).weights(part=whole)), self._project)
        elif method == "wait":
            yield from self._unannounced()

    def _is_local(self, name: str, place: Place) -> bool:
        declares = re.compile(rf"\b(const|let|var) {re.escape(name)}\b|(?<![\w.]){re.escape(name)}(, \w+)? :=").search
        return any(declares(text) for _, text in self._project.body(self._head(place)))

    def _has_one_name(self, channel: str) -> bool:
        body = "\n".join(text for _, text in self._project.body(self._head(self._here)))
        name = re.escape(channel)
        return f"{channel} := make(chan" in body and not re.search(rf"\b{name}\b", re.sub(KEEPS.format(name), "", body))

    def _missed(self, duty: Duty, places: list[Place]) -> Iterator[Cause]:
        yield from (each for each in self._skips.of(duty, places) if not self._is_before_start(each.place))
        for place in places:
            start = source.head(place, self._project)
            beside = [each for each in self._others if source.head(each, self._project) == start]
            if before := [each for each in beside if self._holds_up(each, place)]:
                yield Cause(LIKELIER, before[0], f"waits ahead of line {place[1]}, which would {duty.purpose}")
                note = f"would {duty.purpose}, but comes after line {before[0][1]}, which waits"
                yield Cause(LIKELY, place, note, is_due=True)
            yield from self._itself(duty, place, POSSIBLE if beside or not places[1:] else SEEN * 0.97)
            yield from () if beside else self._unstarted(duty, start)
            ends, waits = (source.function_name(self._text(each)) for each in (start, self._head(self._here)))
            is_inner = any(self._head(each) == self._head(self._here) for each in self._skips.calls(ends, start[0]))
            if ends and waits and ends != waits and not is_inner:  # as a pool's or a limiter's do
                yield from self._skips.unpaired(
                    Duty(source.calls(ends), duty.purpose, source.calls(waits)), self._files
                )

    def _is_before_start(self, place: Place) -> bool:
        """A way out above the `go` that started the waiter was not taken."""
        starts = (each for each in source.around(self._here, self._project) if self._text(each).lstrip()[:3] == "go ")
        return any(self._head(each) == self._head(place) and place < each for each in starts)

    def _itself(self, duty: Duty, place: Place, weight: float) -> Iterator[Cause]:
        if place not in self._skips.history.ran or self._is_deferred(place):
            yield Cause(weight, place, f"would {duty.purpose}", is_due=True)
            return
        yield Cause(weight, place, f"{self._skips.history.told(place)}, and yet did not {duty.purpose}")
        if given := ", ".join(source.items(self._text(place))):
            for each in self._skips.origins([frame_at(place)]).makers(given)[:2]:
                yield Cause(SEEN * 1.02, each, f"makes what line {place[1]} passes")

    def _is_deferred(self, place: Place) -> bool:
        """And still so, since its function waits."""
        heads = (source.scopes(each, self._project)[-1] for each in (self._here, *self._others))
        return self._text(place).lstrip().startswith("defer ") and source.scopes(place, self._project)[-1] in heads

    def _unstarted(self, duty: Duty, function: Place) -> Iterator[Cause]:
        """Nothing stands in the function, so it has ended or was never started."""
        name = source.function_name(self._text(function))
        has_run = any((function[0], line) in self._skips.history.ran for line, _ in self._project.body(function))
        has_run |= function == self._head(self._here)
        for place in self._skips.calls(name, function[0])[:2] if name and not has_run else ():
            mistake = self._skips.origins(self._own).mistake(place)
            weight = STRONG if mistake else LIKELY if place in self._skips.history.ran else SEEN * 1.02
            yield Cause(weight, place, "; ".join(filter(None, [f"should start `{name}`, to {duty.purpose}", mistake])))

    def undone(self, name: str) -> Iterator[Cause]:
        """What takes the end of the wait back, or puts another thing in the place of the one that is waited on."""
        for place in self._find(rf"\b{re.escape(name)}\.clear\(|\.{re.escape(name)} = "):
            function = source.function_name(self._text(self._head(place)))
            if function and not re.match(r"__init__|constructor|[nN]ew", function):
                yield Cause(LIKELY, place, f"resets or replaces `{name}`")

    def _uncancellable(self) -> Iterator[Cause]:
        for block in source.around(self._here, self._project):
            for handler in self._skips.handlers(LEAVES, block) if TRIES.match(self._text(block)) else ():
                catches = re.search(r"except:|BaseException|CancelledError", self._text(handler))
                if catches and self._skips.calls("cancel", handler[0]):
                    yield Cause(STRONG, handler, "catches a cancellation too, and goes on")

    def _find(self, pattern: str) -> list[Place]:
        return self._skips.find(pattern, self._files, self._here)

    def _head(self, place: Place) -> Place:
        return source.head(place, self._project)

    def _holds_up(self, wait: Place, place: Place) -> bool:
        """Whether it comes first in one function, and is not just a worker's wait for the next turn of their loop."""
        first, second = (source.scopes(each, self._project) for each in (wait, place))
        if self._text(wait).lstrip().startswith("go "):  # a closure on one line
            return False
        return wait < place and wait not in second and first[-1:] == second[-1:] and len(set(first) & set(second)) <= 1

    def _of_lock(self, name: str) -> Iterator[Cause]:
        """Nobody is seen to hold it, so somebody has left without giving it back."""
        takes, gives = (rf"(?<![\w$]){re.escape(name)}{each}" for each in (TAKES, GIVES))
        if self._here[0].endswith(".rs"):
            # A guard gives its lock back, but one with no name lives to its statement's end.
            if "Guard<" in self._text(self._head(self._here)):  # its function hands the guard on
                takes += f"|{source.calls(source.function_of(self._here, self._project))}"
            stack = map(where, self._own)
            around = (each for place in stack for each in source.around(place, self._project))
            heads = (each for each in around if not source.function_name(self._text(each)))
            note = "holds the lock until its statement ends"
            yield from (Cause(STRONG, each, note) for each in heads if re.search(takes, self._text(each)))
        else:
            duty = Duty(gives, f"give back `{name}`", TAKES)
            yield from self._skips.unpaired(Duty(GIVES, duty.purpose, takes), self._files, is_sure=True)
            yield from self._skips.of(duty, self._find(gives))

    def _unannounced(self) -> Iterator[Cause]:
        """What changes the test around a wait for a condition, in a function that wakes nobody."""
        fields = "|".join(re.findall(r"\.(\w+)", self._text(source.condition(self._here, self._project))))
        changes = rf"\.({fields})( *[-+]?=[^=]|\+\+|--|\.(push|append|add|insert|pop)\w*\()"
        for place in map(where, self._project.search(changes, self._files[:1])[: 2 * MOST] if fields else ()):
            start = self._head(place)
            body = dict(self._project.body(start))
            wakes = any(re.search(r"\.(notify\w*|Signal|Broadcast|set)\(", text) for text in body.values())
            for line in body if re.search(r"= [tT]rue\b", self._text(place)) else ():
                if re.search(r"\.(Signal|notify|notify_one)\(\)", body[line]):
                    yield Cause(
                        STRONG, (place[0], line), f"wakes only one, though line {place[1]} is for all that wait"
                    )
            if not (wakes or start == self._head(self._here) or "__init__" in self._text(start)):
                yield Cause(STRONG, place, "changes what is waited for, and wakes nobody")

    def of_request(self) -> Iterator[Cause]:
        duty = Duty(ANSWERS, "answer the request, or pass it on")
        for line, text in self._project.body(self._here):
            yield from self._skips.past(duty, (self._here[0], line)) if re.search(ANSWERS, text) else ()
        yield from self.of_callees(duty)

    def of_callees(self, duty: Duty) -> Iterator[Cause]:
        """In what JavaScript's line or handler calls, the ways past a duty."""
        if self._here[0].endswith(("js", "ts")):
            called = [self._text(self._here), *(text for _, text in self._project.body(self._here))]
            for place in self._skips.origins(self._own).weights(part=" ".join(called[:30])):
                if re.search(duty.pattern, self._text(place)):
                    yield from scaled(self._skips.past(duty, place), 0.97)

    def _of_promise(self, made: Place) -> Iterator[Cause]:
        """It is settled inside, or its functions are put away for another to call."""
        head = re.split(r"=>|\{", self._text(made).partition("Promise")[2].replace("function", ""))[0]
        names = "|".join(map(re.escape, re.findall(r"[\w$]+", head) or ["resolve"]))
        duty = Duty(rf"\b({names})\b", "settle the promise")
        inside = [(made[0], line) for line, text in self._project.body(made) if re.search(duty.pattern, text)]
        yield from self._skips.of(duty, inside, depth=1)
        yield Cause(
            POSSIBLE * (0.95 if made == self._here else 1.1), made, "made the promise, and nothing has settled it"
        )
        for place in (made, *inside):
            yield from self._of_event(place)
            yield from self._as_written([self._text(place)])
            if kept := re.search(r"(\w+)\.(?:push|set|add)\(|\.(\w+) = ", self._text(place)):
                later = duty._replace(
                    pattern=rf"(?<!Promise)\.({names})\(|{kept[1] or kept[2]}(\.(shift|pop|get)|\?\.)?\("
                )
                found = [each for each in self._skips.find(later.pattern, [made[0]]) if each != place]
                yield from Duties([frame_at(made)], self._others, self._skips)._missed(later, found)

    def _of_event(self, place: Place) -> Iterator[Cause]:
        if not (heard := HEARS.search(self._text(place))):
            return
        duty = Duty(EMITS.format(heard[1]), f"end the wait for `{heard[1]}`")
        yield from self._missed(duty, found := self._skips.find(duty.pattern, [place[0]]))
        if emitter := self._skips.missed.get(place):
            yield Cause(WITNESSED, place, f"listens for `{heard[1]}` too late")
            parsers = self._skips.find(PARSES, self._files) if emitter == "IncomingMessage" else []
            yield from (Cause(STRONG, each, "reads the request's body first") for each in parsers[:1])
        yield Cause(POSSIBLE * 0.97 if heard[1] != "error" else WEAK, place, f"listens for `{heard[1]}`")
        for each in () if found else self._skips.find(EMITS.format(r"[\w:-]+"), [place[0]]):
            said = re.findall(EMITS.format(r"[\w:-]+"), self._text(each))[0]
            if not self._project.search(rf"""\b(once|on)\(.*["']{said}["']""", [place[0]]):
                yield Cause(LIKELY, each, f"emits `{said}`, which nothing listens for")
