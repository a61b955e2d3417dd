"""The lines to blame for a failure: Ochiai's formula, weighed by whether a line feeds it and can be wrong at all."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.digests import caches, edges, subjects, texts
from reflexbox.sandbox.diagnosis.digests.causes import STRONG, Cause
from reflexbox.sandbox.diagnosis.digests.names import writes_state
from reflexbox.sandbox.diagnosis.digests.origins import STEP, Origins
from reflexbox.sandbox.diagnosis.digests.pitfalls import MISTAKE, pitfall
from reflexbox.sandbox.diagnosis.digests.trials import Trials
from reflexbox.sandbox.diagnosis.project import JS, PY, Place, Project, frame_at, is_test
from reflexbox.sandbox.diagnosis.sight import Json

LINES = 6
UNRELATED, PASSES_ON, DATA, FORK, BESIDE = 0.8, 0.86, 0.93, 0.9, 0.92
"""What is left of the score of a line that is not seen to feed the failure, of one that only passes a value on, of one
that only names data or leaves its work to another function, of a line's for the condition that led to it, and for each
likelier line of its function."""
NAMESAKE = 1.4
"""What the lines gain of a file that the test's own is named after."""
EDGE, LEFT_BEHIND = 1.1, 1.3
"""What a line gains if it sets a boundary, and if it changed shared state in another run only."""
SETS_EDGE = re.compile(
    r" [<>]=? |[-+] ?1\b|\w\[[^\]]*:[^\]]*\]|\w\.\.[=\w]|\.(slice|substring)\(|\b(range|round)\(.*[-+,]"
)
QUOTED = re.compile(r"""["']([\w./-]+)["']""")
OUTLIVES = "ran only in passing runs, and what it changes may outlive them"
NAMED = "the entry for a word that the failing run had"
WRITTEN = "has the text that the test did not expect"
EDITED = "has an uncommitted edit"
PRINTS = re.compile(r"\s*(e?print(ln)?[(!]|console\.|log(ger|ging)?\.|fmt\.Print|dbg!)")
SECOND = 0.7
"""What is left of the weight of a line that feeds the failure, but not the exception that was swallowed before it."""
TRUST = 0.8
"""The power of Ochiai's score. With few tests, whether one more passed through a line is often chance."""


class Ranking:
    def __init__(
        self, failing: list[list[Place]], passing: list[list[Place]], project: Project, loaded: Iterable[str] = ()
    ) -> None:
        self._loaded = set(filter(None, map(project.name, loaded)))
        self._failing, self._passing, self._project = len(failing), len(passing), project
        self._failed = Counter(place for run in failing for place in dict.fromkeys(run))
        self._passed = Counter(place for run in passing for place in set(run))
        self._scores: dict[Place, float] = {}
        self._notes: dict[Place, str] = {}
        self.edited: list[Place] = []
        """Once there are `suspects`: the likeliest of the edited lines that took part."""

    def suspects(self, errors: list[tuple[list[Json], str]], test: str, trials: Trials) -> list[Json]:
        """Each of the `errors` has the project's frames and a message: the failure, then one that was swallowed."""
        edits, scores, notes = self._edits(errors[0][0], test), self._scores, self._notes
        before = () if trials.control.runner else self._passed  # what other tests left behind is then ruled out
        feeding: dict[Place, float] = {}
        for stack, message in reversed(errors):
            origins, share = Origins(stack, set(self._failed), self._project, before), SECOND if feeding else 1
            for place, weight in (origins.weights(message) if stack else {}).items():
                feeding[place] = max(weight * share, feeding.get(place, 0))
        entries = self._entries(errors[0], feeding)
        feeding |= entries
        lines = dict.fromkeys([*filter(self._took_part, feeding), *self._failed, *edits])
        places = [place for place in lines if self._is_statement(place, place in feeding)]
        gains = subjects.likeness(test, places, self._project)
        named = subjects.namesakes(errors[0][0], {file for file, _ in places})
        for place in places:
            kind, notes[place] = (MISTAKE, NAMED) if place in entries else self._kind(place, origins, before)
            may_tell = self._passed[place] < self._passing or not (self._passing or feeding)
            if place in feeding or notes[place] or gains[place] > 1 or may_tell or place in edits:
                gains[place] *= NAMESAKE if place[0] in named else 1
                fed = UNRELATED + (1 - UNRELATED) * feeding.get(place, 0)
                scores[place] = self._ochiai(place) * kind * fed * gains[place]
        for place in self._best(scores):
            self._add_related(place, origins, gains[place])
        seen = dict.fromkeys(texts.sources(*errors[0], self._with_strings(), self._project), WRITTEN)
        seen |= {place: note for place, note in edges.met(errors[0][0], self._project).items() if place in places}
        for place, note in seen.items():
            scores[place], notes[place] = MISTAKE * max(scores.values(), default=1), note
        for place, found in trials.on(sorted(scores, key=lambda place: (place not in edits, -scores[place]))).items():
            scores[place], notes[place] = scores[place] * found.gain, found.note or notes.get(place, "")
        self.edited = self._best({place: score for place, score in scores.items() if place in edits})
        # Only one comes first: an edit has often broken it, and as often has nothing to do with it.
        chosen = list(dict.fromkeys([*self.edited[:1], *self._best(scores)]))[:LINES]
        causes = (Cause(scores[place], place, self._note(place, place in feeding, place in edits)) for place in chosen)
        return [each.suspect(self._project) for each in causes]

    def _add_related(self, place: Place, origins: Origins, gain: float) -> None:
        """To a likely line, the key of its cache, its patterns, and the condition that led to it."""
        scores, notes = self._scores, self._notes
        stores = [frame_at(place)] if notes[place] == OUTLIVES else []
        for share, at, note, _ in caches.missed(stores, self._project) if stores else ():
            scores[at], notes[at] = max(scores.get(at, 0), scores[place] * share / STRONG), note
        for at in origins.patterns(place):
            wrong = pitfall(at, self._project)
            scores[at] = max(scores.get(at, 0), scores[place] * (wrong.weight if wrong else STEP))
            notes[at] = wrong.note if wrong else notes.get(at) or f"the pattern that {place[0]}:{place[1]} uses"
        for fork in self._forks(place):
            scores[fork] = max(scores.get(fork, 0), self._ochiai(place) * gain * FORK)
            scores[place] = max(scores[place], self._ochiai(place) * gain)

    def _edits(self, stack: list[Json], test: str) -> dict[Place, None]:
        """Those that may have broken it. A print, or a new script that fails, was made in the search for the fault."""
        project = self._project
        scripts = {each["file"] for each in stack[-1:] if project.is_new(each["file"])}
        files = {file for file in (*self._loaded, *(file for file, _ in self._failed)) if file and not is_test(file)}
        # A file's top runs as it is imported, which is mostly before any test.
        return dict.fromkeys(
            place
            for place in project.edited(files - scripts)
            if place in self._failed or (test and not source.function_of(place, project))
            if not PRINTS.match(project.text(place))
        )

    def _with_strings(self) -> Iterator[tuple[Place, str]]:
        """The lines that a failing run took, or that stand outside of any function."""
        files = [*(file for file, _ in self._failed), *sorted(self._loaded)]
        for place, text in self._project.within(file for file in files if not is_test(file)):
            if ("'" in text or '"' in text) and (place in self._failed or not source.function_of(place, self._project)):
                yield place, text

    def _took_part(self, place: Place) -> bool:
        """As far as can be told. A test's coverage says nothing of what ran as a file was loaded."""
        if self._loaded and place[0].endswith(PY + JS) and place[0] not in self._loaded:
            return False
        head = source.head(place, self._project)
        is_inside = head != place and source.function_name(self._project.text(head))
        return not (self._failing and is_inside) or place in self._failed or place in self._passed

    def _entries(self, error: tuple[list[Json], str], feeding: dict[Place, float]) -> dict[Place, float]:
        """Of each table that feeds the failure, the one line whose key is in its message, its values or its lines."""
        stack, message = error
        values = (each["value"] for frame in stack for each in frame.get("locals") or ())
        lines = ((frame["file"], frame["line"] - back) for frame in stack for back in (0, 1))
        words = set(QUOTED.findall(" ".join([message, *values, *map(self._project.text, lines)])))
        found: dict[Place, float] = {}
        for table, weight in feeding.items():
            opens = source.code(table, self._project).endswith(("{", "["))
            is_table = opens and source.head(table, self._project) == table
            is_table &= not source.function_name(self._project.text(table))
            keys = (
                (line, QUOTED.findall(re.sub(r"^\s*(\w+):", r"'\1'", text))[:1])
                for line, text in self._project.body(table)
            )
            named = [line for line, key in keys if words.intersection(key)] if is_table else []
            found |= {(table[0], named[0]): weight} if len(named) == 1 else {}
        return found

    def _kind(self, place: Place, origins: Origins, before: Container[Place]) -> tuple[float, str]:
        """How likely such a line is to be wrong, and why if there is more to say."""
        if found := pitfall(place, self._project):
            return found.weight, found.note
        if note := origins.mistake(place):
            return MISTAKE, note
        is_elsewhere = self._failing and place in before and not self._failed[place]
        if is_elsewhere and writes_state(source.code(place, self._project)):
            return LEFT_BEHIND, OUTLIVES
        if origins.only_passes_on(place):
            return PASSES_ON, ""
        if origins.is_data(place) or origins.delegates(place):
            return DATA, ""
        return EDGE if SETS_EDGE.search(source.code(place, self._project)) else 1, ""

    def _best(self, scores: dict[Place, float]) -> list[Place]:
        """Whoever reads one line reads its function, so other functions get a turn."""
        ahead, spread = Counter[Place](), {}
        for place in sorted(scores, key=lambda place: -scores[place])[: 5 * LINES]:
            function = source.head(place, self._project)
            spread[place] = scores[place] * (1 if self._is_apart(place) else BESIDE ** ahead[function])
            ahead[function] += 1
        return sorted(spread, key=lambda place: -spread[place])[:LINES]

    def _is_apart(self, place: Place) -> bool:
        return bool(self._passing and self._failed[place] and not self._passed[place])

    def _is_statement(self, place: Place, feeds: bool) -> bool:
        """A function's first line counts for a default value, or for a body that is on it."""
        text = self._project.text(place)
        if source.function_name(text) and not re.search(r"=> *[^ {]|\breturn\b", text):
            return feeds and "=" in text and not source.is_in_test(place, self._project)
        return not (source.NO_STATEMENT.match(text) or source.is_in_test(place, self._project))

    def _ochiai(self, place: Place) -> float:
        """A line of which nothing is known counts as one that every run took."""
        if not (count := self._failed[place]):
            return math.pow((self._failing or 1) / ((self._failing or 1) + self._passing), TRUST / 2)
        return math.pow(count / math.sqrt(self._failing * (count + self._passed[place])), TRUST)

    def _forks(self, place: Place) -> list[Place]:
        """The condition just above it, if passing runs went another way there."""
        above = ((place[0], place[1] - back) for back in (1, 2, 3))
        taken = (each for each in above if each in self._failed and self._passed[each] > self._passed[place])
        tests = [each for each in taken if source.CONDITION.match(self._project.text(each))]
        return tests[:1] if place in self._failed else []

    def _note(self, place: Place, feeds: bool, is_edited: bool) -> str:
        parts = [EDITED] if is_edited else []
        if known := self._notes.get(place):
            parts.append(known)
        if feeds:
            parts.append("feeds the failing line")
        if self._passing and (count := self._failed[place]):
            parts.append(f"run by {count} of {self._failing} failing, {self._passed[place]} of {self._passing} passing")
        note = "; ".join(parts) or "was run"
        return note if self._failing else f"Guess: {note}"
