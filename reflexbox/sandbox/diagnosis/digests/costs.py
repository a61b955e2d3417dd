"""A line is slow for what it is given, or for how often it runs. These are the other lines that decide that."""

import re
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import caches, duties, loops
from reflexbox.sandbox.diagnosis.digests.causes import LIKELIER, LIKELY, POSSIBLE, STRONG, WITNESSED, Cause, scaled
from reflexbox.sandbox.diagnosis.digests.names import ASSIGNS
from reflexbox.sandbox.diagnosis.digests.origins import LOOPS, Origins
from reflexbox.sandbox.diagnosis.digests.skips import CATCHES
from reflexbox.sandbox.diagnosis.project import COSTLY, Place, Project, frame_at, is_test, where
from reflexbox.sandbox.diagnosis.sight import Json

NEARER = 0.98
"""What is left of a weight one call further out."""
SEARCHES = re.compile(
    r"(?:\bre\.\w+\(|\bin )([\w.]+)|([\w.$]+)\.(?:index|indexOf|includes|contains|test|exec|search|match)\("
)
SLEEPS = re.compile(r"(?i)(?:sleep|delay)\((.*)\)|setTimeout\(.*, ([^)]*)\)")
UNITS = re.compile(r"\btime\.[A-Z]\w+|\bDuration::\w+")
SEARCHED = re.compile(r"\b(?:WHERE|ON|AND) \(?\w+\.(\w+) (?:[=<>]|IN\b)")
BUILDS = re.compile(r"\.(filter\w*|exclude|order_by|all|annotate|values\w*|where|query)\(|\bselect\(")
COLUMN = r"^\s+{}(: Mapped.*|.* = [\w.]*(Column|Field)\(.*)$(?<!,)(?<!\()"
LATER_IN_INDEX = r"""(\bIndex\(["']\w+["'], |\bfields=[\[(]|\bINDEX .*\()[^,)]+, .*\b{}\b"""
INDEXED = re.compile(r"\b(\w*index|unique|primary_key)=True")
ITEMS = re.compile(r"\bfor\b.* (?:in|of|range) (.*)|([\w.]+)\.(?:map|forEach)\(")
ENTERS = re.compile(r"\s*(async )?with [\w.]+:")
LOCKS = re.compile(r"^\s*(?:let .*= |await )?[\w.]+\.(R?Lock|lock|acquire|R?Unlock|release)\(\)")
SETTING = r"^((export |pub )?(const|var|static) |\t)?({})(: \S+)? += ([^\"']*\W)?\d"


def of_computing(own: list[Json], project: Project) -> Iterator[Cause]:
    """What is searched, the pattern that is matched, and the indexes of a table that is read."""
    file, line = here = where(own[0])
    if "start" in own[0] and not COSTLY.search(project.text(here)):
        later = (n for n, text in project.body((file, own[0]["start"])) if n > line and COSTLY.search(text))
        for number in list(later)[:1]:
            yield Cause(WITNESSED, (file, number), f"copies or scans, and V8 may have counted that to line {line}")
    if found := SEARCHES.search(re.sub(r"\bfor .*? in\b", "", source.code(here, project))):
        name = found[1] or found[2]
        yield from _makers(own, name, Cause(STRONG, here, f"makes what `{name}` is"), project)
    if pattern := own[0]["calls"].partition("RegExp: ")[2]:
        places = loops.written(pattern, file, project)
        alike = f", or another of the {len(places)} like it" if places[1:] else ""
        yield from (Cause(WITNESSED, where(each), f"the pattern that is being matched{alike}") for each in places[:2])
    statement = " ".join([project.text(here), *(text for _, text in project.body(here))][:5])
    yield from of_table(statement, file, LIKELY, project)


def of_table(statement: str, file: str, weight: float, project: Project) -> Iterator[Cause]:
    """Where the table that it searches is given its indexes."""
    if table := re.search(r"(?i)\b(?:FROM|UPDATE) (\w+).* WHERE ", statement):
        made = project.search(rf"(?i)CREATE (TABLE( IF NOT EXISTS)?|.*INDEX .* ON) {table[1]}\b", [file])
        yield from (Cause(weight, where(each), f"decides how `{table[1]}` can be searched") for each in made[::-1][:2])


def of_comparing(frame: Json, project: Project) -> Iterator[Cause]:
    if re.search(r"(^|::)(__eq__|eq)$", frame.get("function") or source.function_of(where(frame), project)):
        for file, line in map(where, project.search(r"\b(def __hash__|fn hash)\b", [frame["file"]])[:1]):
            yield Cause(STRONG * 1.01, (file, line + 1), "what hashes alike must be compared one by one")


def of_holder(own: list[Json], lock: Place, project: Project) -> Iterator[Cause]:
    """Where a slow line is called with a lock that is long waited for."""
    for place in map(where, own):
        if place > lock and source.head(place, project) == source.head(lock, project):
            yield Cause(WITNESSED, place, f"holds what was taken at line {lock[1]}, while others wait for that")


def of_lazy_query(here: Place, project: Project) -> Iterator[Cause]:
    """A query set runs where it is first read, and is put together on an earlier line."""
    names = set(re.findall(source.NAME, source.code(here, project)))
    for place in ((here[0], line) for line in range(here[1] - 1, source.head(here, project)[1], -1)):
        if (made := ASSIGNS.match(source.code(place, project))) and made[1] in names and BUILDS.search(made[2]):
            yield Cause(WITNESSED, place, f"puts together the query that line {here[1]} runs")
            return


def of_query(text: str, file: str, project: Project) -> Iterator[Cause]:
    """Where it is written out, and the columns that it searches by, where a model declares them with no index."""
    for each in project.search(re.escape(text[:80]), [file])[:1] if text else ():
        yield Cause(STRONG, where(each), "the query")
    for column in dict.fromkeys(SEARCHED.findall(text.replace('"', ""))):
        for each in project.search(LATER_IN_INDEX.format(column), [file])[:1]:
            yield Cause(STRONG, where(each), f"the query searches by `{column}`, which is not this index's first")
        declared = map(where, project.search(COLUMN.format(column), [file])[:2])
        for place in (each for each in declared if not INDEXED.search(project.text(each))):
            yield Cause(STRONG, place, f"the query searches by `{column}`, which is given no index here")


def of_waiting(own: list[Json], project: Project) -> Iterator[Cause]:
    """How long a sleep is, which errors it follows, and what has to wait meanwhile."""
    here = where(own[0])
    if found := SLEEPS.search(source.code(here, project)):
        length = UNITS.sub("0", found[1] or found[2] or "0")
        yield from _makers(own, length, Cause(LIKELY, here, "has a say in how long it sleeps"), project)
    for file, line in [each for each in source.around(here, project) if CATCHES.match(project.text(each))][:1]:
        yield (handler := Cause(STRONG, (file, line), "decides which errors are waited after"))
        yield from _makers([{"file": file, "line": line}, *own[1:]], project.text((file, line)), handler, project)
    for loop in source.scopes(here, project)[:-1][:1]:  # one that tries again, unless its handler gives up
        earlier = [(loop[0], line) for line, _ in project.body(loop) if line < here[1]]
        for file, line in (each for each in earlier if re.search(r"\b(raise|throw)\b", source.code(each, project))):
            test = source.condition((file, line), project)
            gives_up = Cause(STRONG, test, "decides which errors are tried again")
            asked = re.findall(r"\w+\(", source.code(test, project))
            yield from _makers([{"file": file, "line": test[1]}], " ".join(asked), gives_up, project) if asked else ()
            yield gives_up._replace(weight=LIKELY)
    yield from scaled(duties.of_stack(own, [], project), 0.95)


def of_callers(stack: list[Json], project: Project, *, queries: bool) -> Iterator[Cause]:
    own = [each for each in stack[:8] if not is_test(each["file"])]
    repeats = [_loop(where(each), project) for each in own]
    looped = [depth for depth, loop in enumerate(repeats) if loop]
    nearest = next(filter(None, looped), None)
    for depth, place in enumerate(map(where, own)):
        found = [*caches.missed(own[depth:], project), *_around(place, project)]
        if depth and place != where(own[depth - 1]):
            found.append(
                Cause(LIKELIER if depth == nearest else POSSIBLE, place, "in a loop" if repeats[depth] else "")
            )
            if _is_invariant(place, own[depth - 1], repeats[depth], project):
                again = Cause(STRONG, place, "Guess: called with the same arguments each time")
                found.append(again if any(repeats[depth:]) else Cause(LIKELY, place, ""))
        yield from scaled(found, NEARER**depth)
    if queries and looped and (loop := repeats[looped[0]]) and (items := ITEMS.search(project.text(loop))):
        frames = [frame_at(loop), *own[looped[0] + 1 :]]
        cause = Cause(LIKELY, loop, "Guess: loads what the loop then queries for, one by one")
        is_made_there = ".objects." in items[0] or ".query" in items[0]
        yield from [cause] if is_made_there else _makers(frames, items[1] or items[2], cause, project)


def _makers(own: list[Json], part: str, cause: Cause, project: Project) -> list[Cause]:
    """The cause, at the line that makes this part of the first."""
    found = (place for place in Origins(own, set(), project).makers(part) if place not in map(where, own))
    return [cause._replace(place=place) for place in found][:1]


def _around(place: Place, project: Project) -> Iterator[Cause]:
    """A lock that is held meanwhile, and a number that says how often the line runs or how much it does."""
    blocks = list(source.around(place, project))
    earlier = range(place[1] - 1, source.head(place, project)[1], -1)
    last = next(((line, found[1]) for line in earlier if (found := LOCKS.match(project.text((place[0], line))))), None)
    taken = [last[0]] if last and last[1] in ("Lock", "RLock", "lock", "acquire") else []
    for line in [*taken, *(each[1] for each in blocks if ENTERS.match(project.text(each)))][:1]:
        yield Cause(STRONG, place, f"holds what was taken at line {line} meanwhile")
    tests = [each for each in blocks[:1] if source.CONDITION.match(project.text(each))]
    names = re.findall(r"[A-Za-z_]\w{2,}", " ".join(source.code(each, project) for each in [place, *tests]))
    for each in project.search(SETTING.format("|".join(names)), [place[0]])[:1] if names else ():
        if source.head(where(each), project) == where(each):
            yield Cause(LIKELY, where(each), f"a setting for {place[0]}:{place[1]}")


def _loop(place: Place, project: Project) -> Place | None:
    """What a `for` goes through is made once."""
    blocks = [place, *source.around(place, project)][bool(LOOPS.match(project.text(place))) :]
    return next((each for each in blocks if source.REPEATS.search(source.code(each, project))), None)


def _is_invariant(call: Place, callee: Json, loop: Place | None, project: Project) -> bool:
    """Whether its result is used, and it names nothing that its loop or else its function is given or sets."""
    name = source.function_of(where(callee), project)
    text, start = source.code(call, project), loop or source.head(call, project)
    found = name and re.search(rf"(?:=|\breturn|\bin|\bof|\().*?([\w.$]*){source.calls(name)}", text)
    is_method = re.search(r"\(self\b|^func \(", project.text(source.head(where(callee), project)))
    if not found or is_method or start == call != loop:  # a method has its object's state too
        return False
    given = re.sub(r"""["']\w*["']""", "", " ".join([found[1], *source.items(text[found.end() - 1 :])]))
    head = project.text(start)
    binds = [re.sub(r".*\bfor\b|\b(in|of|range)\b.*", "", head) if "for" in head.split() else head.partition("=>")[0]]
    binds += [each[1] for _, line in project.body(start) if (each := ASSIGNS.match(line) or LOOPS.match(line))]
    bound = set(re.findall(source.NAME, " ".join(binds))) | {"self", "this"}
    return bound.isdisjoint(re.findall(source.NAME, given))
