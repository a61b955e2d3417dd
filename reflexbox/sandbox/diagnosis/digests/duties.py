"""A wait is ended by some other line. These are such lines, and the ways past them, as the source shows them."""

import re
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.project import Place, Project, last_name, where
from reflexbox.sandbox.diagnosis.sight import Json

TAKES = r"\.(acquire\w*|Acquire|R?Lock|lock|connect|getconn|getConnection|checkout|borrow|take|Conn|Begin\w*)\("
GIVES = r"\.(release\w*|Release|R?Unlock|unlock|putconn|checkin|[cC]lose|Commit|Rollback)\("
WAKERS = {
    "wait": (r"{}\.(set|notify\w*|Done|Signal|Broadcast|count_down)\(", r"\.Done\(\)$"),
    "join": (r"{}\.task_done\(", r"\.task_done\("),
    "get": (r"{}\.put\w*\(", r"\.put(_nowait)?\("),
    "put": (r"{}\.get\w*\(", r"\.get(_nowait)?\(\)"),
    "await": (r"{}\.set_(result|exception)\(", r"\.set_result\("),
    "result": (r"{}\.set_(result|exception)\(", r"\.set_result\("),
    "receive": (r"{0} <-|close\([\w.]*{0}\)", r"\bclose\(\w+\)|^\s*[\w.]+ <- "),
    "send": (r"<-[\w.]*{0}\b|range [\w.]*{0}\b", r"<-[\w.]+\b(?![.(])"),
}
"""By the method that waits, what would end the wait: under its name, or else under any."""
ANSWERS = r"\b(next|done)\(|\b(res|response|reply)\b.*\.(send\w*|json|end|render|redirect)\("
WAITS = re.compile(r"(\w+)\.(wait|notified)\w*\(")
CALLS_BACK = r"(?<![\w.$])(callback|cb|done|next)\("
HEARS = re.compile(r"""\b(?:once|on)\((?:[\w.]+, *)?["']([\w:-]+)["']""")
CHANNEL = re.compile(r"([\w.]+)\.(recv\w*|iter)\(\)|\bfor \w+ in &?(\w+) \{")
ENDLESS = re.compile(r"\s*(while \(?(True|true|1)\b|for (\(;;\) )?\{|loop\b|do\b)")
WHILE = re.compile(r"\s*(while\b|loop\b|do\b|for (?!.*\b(in|of|range)\b).*\{)")
MOST = 6
WAY = "a way"
"""Starts the note of a line that can skip what another waits for, which is the likeliest kind of cause."""

Cause = tuple[Place, str]


def of_wait(own: list[Json], waits: Json, project: Project) -> Iterator[Cause]:
    texts = [project.text(where(frame)) for frame in own[:3]]
    name, method = last_name(waits.get("name") or ""), waits.get("method")
    if not waits and (found := WAITS.search(texts[0])):
        name, method = found[1], "wait"
    taken = next(filter(None, (re.search(rf"([\w$]+){TAKES}", text) for text in texts)), None)
    if waits.get("lock") or taken:
        yield from _kept(name if waits.get("lock") or not taken else taken[1], own, project)
    if method == "wait":
        yield from _unannounced(where(own[0]), project)
    if name and method in WAKERS:
        named, unnamed = WAKERS[method]
        yield from _missed(
            [rf"(?<![\w$]){named.format(re.escape(name))}", unnamed], f"the wait for `{name}`", own, project
        )
    if method == "send":
        yield from of_channel(where(own[0]), project)
    if made := project.own([waits]):
        yield from _unsettled(made[0], project)
    if heard := HEARS.search(texts[0]):
        yield from _missed([rf"""\bemit\(["']{heard[1]}["']"""], f"the wait for `{heard[1]}`", own, project)
    if own[0]["file"].endswith(".rs") and CHANNEL.search(texts[0]):
        for each in project.search(r"\bchannel(::<.*>)?\(", [own[0]["file"]])[:1]:
            yield where(each), "makes a channel, which stays open while any of its senders is alive"


def of_stack(own: list[Json], holds: list[Json], project: Project) -> Iterator[Cause]:
    """The call that was made with a lock held or on an event loop, and one that came back to where it waits."""
    heads = [source.head(where(frame), project) for frame in own]
    for held in filter(None, map(project.place, holds)):
        if (start := source.head(held, project)) in heads[1:]:
            yield where(own[heads.index(start, 1)]), f"makes this call with what it took at line {held[1]}"
    coroutines = [frame for frame, start in zip(own, heads, strict=True) if "async def " in project.text(start)]
    if coroutines and coroutines[0] is not own[0]:
        yield where(coroutines[0]), "makes this call on the event loop, which runs nothing else until it returns"
    if heads[0] in heads[2:] and heads[1] != heads[0] and source.function_name(project.text(heads[0])):
        yield where(own[heads.index(heads[0], 2) - 1]), "leads back into the function that called it, which waits"


def of_channel(waiting: Place, project: Project) -> Iterator[Cause]:
    """Where Go's function that waits, or the one around it, made what it waits on."""
    names, start = re.findall(source.NAME, project.text(waiting)), source.head(waiting, project)
    for line, text in project.body(start):
        if (made := re.search(r"(\w+) :?= (make\(chan|time\.NewTicker)", text)) and made[1] in names:
            yield (start[0], line), f"makes `{made[1]}`"


def of_request(handler: Json, project: Project) -> Iterator[Cause]:
    for line, text in project.body(where(handler)):
        if re.search(ANSWERS, text):
            ways = source.ways_past((handler["file"], line), ANSWERS, project)
            yield from ((place, f"{WAY} on which nothing answers the request, or passes it on") for place in ways)


def _missed(patterns: list[str], wait: str, own: list[Json], project: Project) -> Iterator[Cause]:
    for pattern in patterns:
        found = [where(each) for each in project.search(pattern, [own[0]["file"]]) if where(each) != where(own[0])]
        for duty in found[:MOST]:
            ways = source.ways_past(duty, pattern, project)
            yield from ((place, f"{WAY} past line {duty[1]}, which would end {wait}") for place in ways)
            yield from _past_its_calls(duty, own, wait, project)
        yield from ((duty, f"would end {wait}, if it ran") for duty in found[:2])
        if found:
            return


def _past_its_calls(duty: Place, own: list[Json], wait: str, project: Project) -> Iterator[Cause]:
    """The wait and its end may each be in a function of their own, as a limiter's are."""
    ends, waits = (source.function_name(project.text(source.head(each, project))) for each in (duty, where(own[0])))
    if ends and waits and ends != waits:
        calls, since = (rf"\.{re.escape(name)}\(" for name in (ends, waits))
        for call in map(where, project.search(calls, [each["file"] for each in own])[:MOST]):
            if any(re.search(since, text) for _, text in project.body(source.head(call, project))):
                ways = source.ways_past(call, calls, project, since)
                yield from ((place, f"{WAY} past line {call[1]}, which would end {wait}") for place in ways)


def _unannounced(waiting: Place, project: Project) -> Iterator[Cause]:
    """What changes the test around a wait for a condition, in a function that wakes nobody."""
    fields = "|".join(re.findall(r"\.(\w+)", project.text(source.condition(waiting, project))))
    changes = rf"\.({fields})( *[-+]?=[^=]|\+\+|--|\.(push|append|add|insert)\w*\()"
    for place in map(where, project.search(changes, [waiting[0]])[: 2 * MOST] if fields else ()):
        start = source.head(place, project)
        wakes = any(re.search(r"\.(notify\w*|Signal|Broadcast|set)\(", text) for _, text in project.body(start))
        if not (wakes or start == source.head(waiting, project) or "__init__" in project.text(start)):
            yield place, f"{WAY} to change what is waited for that wakes nobody"


def of_callbacks(own: list[Json], project: Project) -> Iterator[Cause]:
    """In what JavaScript's line or handler calls, the ways past calling back."""
    if not own[0]["file"].endswith(("js", "ts")):
        return
    called = [project.text(where(own[0])), *(text for _, text in project.body(where(own[0])))]
    for place in Origins(own, set(), project).weights(part=" ".join(called[:30])):
        if re.search(CALLS_BACK, project.text(place)):
            yield from (
                (way, f"{WAY} past the callback at line {place[1]}")
                for way in source.ways_past(place, CALLS_BACK, project)
            )


def _unsettled(made: Json, project: Project) -> Iterator[Cause]:
    text = project.text(where(made))
    names = re.findall(r"[\w$]+", re.split(r"=>|\{", text.partition("Promise")[2].replace("function", ""))[0])
    pattern = rf"\b({'|'.join(map(re.escape, names or ['resolve']))})\b"
    settling = [(made["file"], line) for line, inner in project.body(where(made)) if re.search(pattern, inner)]
    for duty in settling:
        ways = source.ways_past(duty, pattern, project)
        yield from ((place, f"{WAY} on which the promise is not settled") for place in ways)
    yield where(made), "made the promise, and nothing has settled it"
    for heard in filter(None, (HEARS.search(project.text(each)) for each in [where(made), *settling])):
        yield from _missed([rf"""\bemit\(["']{heard[1]}["']"""], f"the wait for `{heard[1]}`", [made], project)


def _kept(name: str, own: list[Json], project: Project) -> Iterator[Cause]:
    """Nobody is seen to hold it, so somebody has left without giving it back."""
    takes, gives = (rf"(?<![\w$]){re.escape(name)}{each}" for each in (TAKES, GIVES))
    lines = [(place, text) for place, text in project.all_lines(each["file"] for each in own) if name in text]
    takers = [at for at, text in lines if re.search(takes, text) and not re.match(r"\s*(async )?with\b", text)]
    givers = dict.fromkeys((at for at, text in lines if re.search(gives, text)), gives)
    if own[0]["file"].endswith(".rs"):  # a guard gives its lock back, but one with no name lives to its statement's end
        around = {place for frame in own for place in [where(frame), *source.around(where(frame), project)]}
        yield from ((place, f"holds `{name}` until its statement ends") for place in takers if place in around)
        return
    never, unguarded = [], []
    for taker in takers[: 5 * MOST]:
        after = [(line, text) for line, text in project.body(source.head(taker, project)) if line > taker[1]]
        giving = [(taker[0], line) for line, text in after if re.search(GIVES, text)]
        givers = dict.fromkeys(giving, GIVES) | givers
        if not giving and not project.text(taker).lstrip().startswith("return") and after:
            never.append(taker)
        elif not any(re.match(r"\s*(\} )?(defer|finally)\b", text) for _, text in after):
            unguarded.append(taker)
    for giver, pattern in givers.items():
        ways = source.ways_past(giver, pattern, project, since=TAKES)
        yield from ((place, f"{WAY} past line {giver[1]}, which gives back `{name}`") for place in ways)
    yield from ((place, f"takes from `{name}`, and its function gives nothing back") for place in never)
    yield from ((place, f"takes `{name}`: does every way out give it back?") for place in unguarded)


def of_loop(own: list[Json], project: Project) -> Iterator[Cause]:
    """Of one that computes or sleeps: the loop that it stands in, and what that loop's end hangs on."""
    for name in re.findall(
        r"([\w$]+)\.(?:test|exec|\w*match|search|sub|findall)\(|\.(?:match|replace\w*|split)\((\w+)",
        project.text(where(own[0])),
    ):
        for each in project.search(rf"\b{re.escape(''.join(name))} *= *(/|new RegExp|re\.compile)", [own[0]["file"]])[
            :1
        ]:
            yield where(each), "the pattern that is being matched"
    places = (place for frame in own[:4] for place in [where(frame), *source.around(where(frame), project)])
    if not (loop := next((place for place in places if WHILE.match(project.text(place))), None)):
        return
    body = [(loop[0], line) for line, _ in project.body(loop)]
    yield from (
        (place, "goes round the loop again") for place in body if re.search(r"\bcontinue\b", project.text(place))
    )
    ends = [loop]
    if ENDLESS.match(project.text(loop)):
        exits = (place for place in body if source.EXIT.search(project.text(place)))
        ends = [source.condition(each, project) for each in exits][::-1]
    for end in ends[:1]:
        yield end, "would end the loop"
        origins = Origins([{"file": end[0], "line": end[1]}], set(), project)
        weights = origins.weights()
        feeding = (place for place in weights if not (origins.only_passes_on(place) or place in (loop, end)))
        ranked = sorted(
            feeding, key=lambda place: (place not in body, source.head(place, project) == source.head(loop, project))
        )
        yield from ((place, "has a say in whether the loop ends") for place in ranked[:1])
    yield from ((end, "would end the loop") for end in ends[1:3])
