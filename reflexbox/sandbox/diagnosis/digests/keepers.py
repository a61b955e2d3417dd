"""Of what keeps growing: the lines that add to it, and those that should take things out again."""

import re
from collections.abc import Iterator
from itertools import filterfalse, islice

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import caches
from reflexbox.sandbox.diagnosis.digests.causes import LIKELIER, LIKELY, STRONG, WITNESSED, Cause
from reflexbox.sandbox.diagnosis.digests.names import Names
from reflexbox.sandbox.diagnosis.digests.origins import Origins
from reflexbox.sandbox.diagnosis.digests.pitfalls import MISTAKE, pitfall
from reflexbox.sandbox.diagnosis.digests.skips import REMOVED, Duty, Skips
from reflexbox.sandbox.diagnosis.project import Place, Project, frame_at, last_name, where
from reflexbox.sandbox.diagnosis.sight import Json

STORES = (
    r"(?<![\w$]){0}(\[[^\]]*\]|\.get\([^)]*\))*(\.(append\w*|add|push\w*|set|setdefault|put\w*|insert|extend|update"
    r"|unshift|Store|Push\w*)\(|\[.*\] *(\?\?|\|\||\+)?=[^=]| *\+=| = append\()"
)
REMOVES = (
    r"(?<![\w$]){0}(\[[^\]]*\])?\.(pop\w*|remove\w*|discard|[dD]elete|clear|shift|splice|retain|truncate|drain|off)\("
    r"|\bdel(ete)?[ (][\w.]*\b{0}\b|\b{0} = .*\b{0}(\.(filter|slice)\(|\[.*:|\b.* if )"
)
CANCELS = r"\bclear(Interval|Timeout)\(|\.cancel\("
UNREGISTERS = r"\.(off|remove_?\w*([lL]istener|[hH]andler)|disconnect|unsubscribe|unregister)\("
COPIES = r"(\.\.\.|\*\*|\b(dict|copy)\(|assign\(.*, ){0}\b(?!\.)|\b{0}\.copy\(\)"
CACHES = re.compile(r"\s*@.*(cache|memo)")
LISTENS = r"(?<![\w$]){0}\??\.(on|once|addListener|addEventListener|connect|subscribe|addHandler)\("
TIMES = r"\b(set(Interval|Timeout)|call_(later|at))\("
REGISTERS = r"(?i)\.(on|add_?\w*(listener|handler|callback|filter)|connect|subscribe|register|labels|getLogger)\("
DIRECT = 0.85
"""The least weight of a line that the stored value itself passes through."""
NEAR, FAR = 30, 10**6
"""In lines."""
CALLED = r"\.{0}\(|[^\w\s)] *{0}\(|^\s*{0}\(.*[^{{]$"


def _names(keeper: Json) -> list[str]:
    """As the source has them: Python puts a class's name before a private one."""
    chain = re.sub(r"\[[^\]]*\]|^\(.*?\)|(?<=\.)_[A-Z]\w*?(?=__)", "", keeper["chain"])
    return [name if name.isidentifier() else last_name(name) for name in chain.split(".")]


def link_of(keeper: Json) -> str:
    """The field by which each object leads to another like it, if they do."""
    return _names(keeper)[-1] if keeper.get("linked") else ""


class Keeper:
    def __init__(self, told: Json, frames: list[Json], skips: Skips) -> None:
        """`frames` are those of all that was made, the largest first."""
        self._told, self._skips, self._project = told, skips, skips.project
        self._seen, self._files = list(dict.fromkeys(map(where, frames))), [frame["file"] for frame in frames]
        self._names = _names(told)

    def causes(self) -> list[Cause]:
        """By the last of its names that the source adds to, or else by what a library was handed."""
        tries = (
            self._linked(),
            self._handed(),
            *map(self._named, (name for name in self._names[:-5:-1] if name not in ("", "self", "this"))),
            self._registered(),
            self._assigned(),
        )
        ways = filter(None, map(list, tries))
        found = next(ways, [])
        if found and self._skips.history.passed_over(found[0].place):
            guessed = [found[0]._replace(note=f"Guess: {found[0].note.removeprefix('Guess: ')}"), *found[1:]]
            found = next((each for each in ways if each[0].place in self._skips.history.ran), guessed)
        return [*self._holding_key(), *found, *caches.unequal(self._told.get("unequal"), self._project)]

    def _holding_key(self) -> Iterator[Cause]:
        name = self._told.get("holds_key")
        for place in self._nearest(rf"\.{re.escape(name)} = |^\s+{re.escape(name)}: ")[:1] if name else ():
            yield Cause(WITNESSED, place, "keeps the weak key of its own entry alive")

    def _distance(self, place: Place) -> int:
        return min((abs(line - place[1]) for file, line in self._seen if file == place[0]), default=FAR)

    def _nearest(self, pattern: str) -> list[Place]:
        """Of the lines that match and may have run, by how far they are from one that made something."""
        found = map(where, self._project.search(pattern, self._files))
        history = self._skips.history
        return sorted(filterfalse(history.is_dead, found), key=lambda at: (history.passed_over(at), self._distance(at)))

    def _linked(self) -> Iterator[Cause]:
        name = link_of(self._told)
        writers = Names.of(self._project, self._files).fields.get(name, []) if name else []
        links = (place for place, value in writers if not re.match(r" *(None|null|nil|undefined)\b", value))
        for place in sorted(filterfalse(self._skips.history.is_dead, links), key=self._distance)[:1]:
            yield Cause(WITNESSED, place, f"links each to the one before, by `{name}`")

    def _handed(self) -> Iterator[Cause]:
        kind, _, function = self._told.get("of", "").partition(" ")
        if kind == "function" and not any(self._names):
            for place in self._nearest(rf"[(,=] *[\w.]*\b{re.escape(function)} *[,)]")[:1]:
                yield Cause(WITNESSED, place, f"hands over `{function}`, which is kept for good")

    def _named(self, name: str) -> Iterator[Cause]:
        project, word = self._project, re.escape(name)
        storing, one = f"{STORES}|{LISTENS}".format(word), name.strip("_")[:-1]
        storing += rf"|(?i:\.add_?{re.escape(one)}\()" if one else ""
        storing += rf"|\bPromise\.(race|any)\(.*\b{word}\b" if self._told.get("type") == "Promise" else ""
        reads = [each for each in self._seen[:3] if re.search(rf"\b{word}\[", project.text(each))]
        if not (found := [*(reads if self._told.get("type") == "defaultdict" else []), *self._nearest(storing)]):
            for file, line in map(where, project.search(rf"\bdef {word}\(", [])):
                if CACHES.match(project.text((file, line - 1))):
                    yield Cause(WITNESSED, (file, line - 1), f"keeps each call of `{name}`")
            return
        store = found[0]
        givers = self._givers(store)[:1]
        frames = list(map(frame_at, [store, *givers]))
        yield Cause(WITNESSED, store, f"adds to `{name}`")
        yield from _parts(frames, project)
        yield from (Cause(LIKELIER, each, f"hands over what goes into `{name}`") for each in givers)
        for each in self._nearest(rf"\b{word}(: .*)? = .*\(.*(?i:max|limit|size|ttl)")[:1]:
            yield Cause(LIKELIER, each, f"sets the limit of `{name}`")
        for place in self._nearest(rf"\b{word}(: .*)? ?= ?")[:5]:
            if (shared := pitfall(place, project)) and shared.weight == MISTAKE:
                yield Cause(STRONG, place, f"makes `{name}`: {shared.note}")
        for owner in filter(None, self._names[-2:-1]):
            for place in self._nearest(COPIES.format(re.escape(owner)))[:1]:
                yield Cause(STRONG, place, f"copies `{owner}`, but every copy shares its `{name}`")
        yield from caches.missed(frames, project)
        yield from self._left_behind(name, store)
        yield from _not_removed(REMOVES.format(word), storing, store, self._skips)

    def _givers(self, store: Place) -> list[Place]:
        """The calls of a function that only stores what it is given."""
        head = self._project.text(source.head(store, self._project))
        name, parameters = source.function_name(head), source.items(re.sub(r"^func \([^)]*\)", "", head))
        stored = re.findall(source.NAME, re.split(r"[(=]", self._project.text(store), maxsplit=1)[-1])
        if not name or not any(re.split(r"\W", each)[0] in stored for each in parameters if each != "self"):
            return []
        return self._nearest(CALLED.format(re.escape(name)))

    def _left_behind(self, name: str, store: Place) -> Iterator[Cause]:
        """Where things go into two collections together, a function that takes them out of the other alone."""
        project = self._project
        beside = (re.search(STORES.format(r"(\w+)"), text) for _, text in project.body(source.head(store, project)))
        for other in sorted({found[1] for found in beside if found} - {name}):
            for place in source.kin(self._nearest(REMOVES.format(other)), store, project):
                body = project.body(source.head(place, project))
                if place in self._skips.history.ran and not any(
                    re.search(rf"\b{name}\b.*(=|pop|del|remove)", text) for _, text in body
                ):
                    yield Cause(STRONG, place, f"takes it out of `{other}`, and leaves it in `{name}`")

    def _assigned(self) -> Iterator[Cause]:
        """Of a field whose object fills itself, as an iterator's buffer does."""
        name = self._names[-1]
        for place in self._nearest(rf"\b(self|this)\.{re.escape(name)}(, [\w.]+)* = .*\(")[:1] if name else ():
            yield Cause(STRONG, place, f"makes `{name}`, which keeps it")

    def _registered(self) -> Iterator[Cause]:
        is_timer = "timer" in f"{self._told['chain']} {self._told.get('of')}".lower()
        pattern, note = (TIMES, "sets a timer") if is_timer else (REGISTERS, "hands a library something to keep")
        again = filter(self._project.opener, self._nearest(pattern))  # a line at the top of a file runs only once
        for place in (each for each in islice(again, 1) if self._distance(each) < NEAR):
            yield Cause(WITNESSED, place, f"Guess: {note}")
            yield from _not_removed(CANCELS if is_timer else UNREGISTERS, pattern, place, self._skips)


def _not_removed(removing: str, storing: str, store: Place, skips: Skips) -> Iterator[Cause]:
    """If the source means to take things out again, the fault is in what keeps that from working."""
    project = skips.project
    duty = Duty(removing, "take it out again", storing)
    for index, place in enumerate(skips.find(duty.pattern, [store[0]], store)):
        yield from skips.of(duty, [place])
        if place in skips.history.ran:
            yield Cause(LIKELIER * 1.05, place, f"{skips.history.told(place)}, and should {duty.purpose}")
        yield Cause(LIKELY * REMOVED**index, place, f"would {duty.purpose}", is_due=True)
        adds, removes = (source.function_of(each, project) for each in (store, place))
        if adds and removes and adds != removes:
            for call in [*filterfalse(skips.history.is_dead, skips.calls(removes, store[0]))][:1]:
                yield Cause(LIKELIER, call, f"would {duty.purpose}, if this is what was put in")
            yield from skips.unpaired(Duty(source.calls(removes), duty.purpose, source.calls(adds)), [store[0]])


def _parts(store: list[Json], project: Project) -> list[Cause]:
    """In Go and JavaScript, a part that is cut from a buffer or a string keeps all of it alive."""
    cuts = {".go": r"\w\[[^\]]*:.*\]", "js": r"\.(subarray|substring)\(", "ts": r"\.(subarray|substring)\("}
    pattern = next((cut for ending, cut in cuts.items() if store[0]["file"].endswith(ending)), None)
    if not pattern:
        return []
    direct = (place for place, weight in Origins(store, set(), project).weights().items() if weight > DIRECT)
    found = [place for place in direct if re.search(pattern, project.text(place))]
    return [Cause(STRONG, place, "cuts a part, which keeps the whole") for place in found[:1]]
