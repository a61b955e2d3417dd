"""Which language a project is in, and in which folder, by the weight of the evidence."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass

from reflexbox.files.languages import SIGNS, language_of_entry, language_of_file
from reflexbox.plan import compiled, installers, node
from reflexbox.plan.adapting import PROGRAMS, SERVERS
from reflexbox.plan.files import Files, around, join, parent, strings, table
from reflexbox.plan.findings import Candidate, Findings, Rank
from reflexbox.plan.model import Launch, Start
from reflexbox.plan.python import conventions

MORE_MANIFESTS = {"python": ("manage.py", "setup.cfg", "environment.y*ml", "requirements/*.txt")}
COMMANDS = PROGRAMS | {"python": {*PROGRAMS["python"], "uv", "flask", "celery", "django-admin", *SERVERS}}
BROWSER_SUFFIXES = (".jsx", ".tsx", ".vue", ".svelte")
MANIFEST_BELOW = r"^([^/]+/){1,2}(package\.json|[^/]*\.(toml|txt|mod|[cf]sproj)|Pipfile|(setup|manage)\.py)$"
BACK_ENDS = node.SERVERS - {"vite", "react-scripts"}
MAX_FOLDERS = 60


@dataclass(frozen=True)
class Part:
    language: str
    folder: str
    source: str


def main(files: Files, launch: Launch, language: str | None) -> Part:
    """The entry's language, else the command's, else the weightiest. A `language` that was asked for goes first."""
    place = launch.entry or launch.cwd
    folder = parent(place) if files.is_file(place) else place
    if files.is_file(place) and not launch.command:
        return Part(language_of_entry(posixpath.basename(place)), folder, place)
    words = [*(launch.command or "").split(), posixpath.basename(place)]
    named = [name for word in words for name, commands in COMMANDS.items() if word in commands]
    clues = [language, *named, *map(language_of_file, words if launch.command else ())]
    language = next((clue for clue in clues if clue not in (None, "base")), None)
    near = next(filter(None, (_parts_in(files, each) for each in around(folder))), [])
    if language and (launch.command or any(part.language == language for part in near)):
        return Part(language, folder, next((part.source for part in near if part.language == language), "the command"))
    at_hand = [(language_of_file(name), join(folder, name)) for name in files.listing(folder)]
    loose = [Part(str(kind), folder, name) for kind, name in at_hand if kind not in (None, "base")]
    first = next(iter([*near, *loose]), Part("base", folder, folder))
    start = None if language or launch.command else usual(files, first.language, folder)
    if start and start.rank == Rank.USUAL:
        return Part(first.language, folder, first.source)
    parts = [Part(part.language, folder, part.source) for part in near]
    parts += [] if launch.command else _parts_below(files, folder)
    parts = [part for part in parts or loose if language in (None, part.language)]
    return max(parts, key=lambda part: _weight(files, part), default=Part(language or "base", folder, folder))


def others(found: Findings, chosen: Part, place: str) -> list[Part]:
    """The other languages that the project needs. A manifest that is there for a tool is named and left."""
    files, needed = found.files, dict[str, Part]()
    builds = " ".join(strings(files.toml(join(chosen.folder, "pyproject.toml")), "build-system", "requires"))
    if chosen.language == "python" and re.search("maturin|setuptools[-_]rust", builds):
        needed["rust"] = Part("rust", chosen.folder, files.cite(join(chosen.folder, "pyproject.toml"), "requires"))
    for part in [*_parts_in(files, place), *_parts_below(files, place)]:
        if part.language == chosen.language or part.language in needed:
            continue
        if _is_program(files, part):
            needed[part.language] = part
        elif part.folder == place:
            found.leave(part.source, f"it seems to be for tools only: --toolchain {part.language} adds the language")
    return list(needed.values())


def usual(files: Files, language: str, folder: str) -> Candidate | None:
    if language == "python":
        return conventions.usual(files, folder)
    if language == "node":
        return next(node.starts(files, folder), None)
    if language in compiled.RUNS:
        return compiled.start(files, language, folder)
    if not (script := files.first(folder, "start.sh", "run.sh")):
        return None
    start = Start(f"bash {posixpath.basename(script)}", script, folder, entry=script, inferred=False)
    return Candidate(Rank.USUAL, start)


def _parts_in(files: Files, folder: str) -> list[Part]:
    found = {
        name: files.first(folder, *signs.manifests, *MORE_MANIFESTS.get(name, ())) for name, signs in SIGNS.items()
    }
    return [Part(language, folder, manifest) for language, manifest in found.items() if manifest]


def _parts_below(files: Files, folder: str) -> list[Part]:
    folders = dict.fromkeys(map(parent, files.program(folder, MANIFEST_BELOW)))
    return [part for each in list(folders)[:MAX_FOLDERS] for part in _parts_in(files, each)]


def _counts(files: Files, folder: str) -> Counter[str | None]:
    names = files.program(folder, r"(?<!\.min)(?<!\.config)\.\w+$")
    return Counter("node" if name.endswith(BROWSER_SUFFIXES) else language_of_file(name) for name in names)


def _weight(files: Files, part: Part) -> float:
    """Files in the language. A front end has many, and is seldom what is debugged; a manifest may declare nothing."""
    weight: float = _counts(files, part.folder)[part.language]
    if part.language == "node" and BACK_ENDS.isdisjoint(node.dependencies(files, part.folder)):
        weight /= 10
    if part.language == "python" and conventions.django_script(files, part.folder):
        weight *= 10
    return weight if installers.choose(files, part.language, part.folder) else weight / 4


def _is_program(files: Files, part: Part) -> bool:
    if part.language == "node":
        builds = table(files.json(part.source), "scripts").keys() & {"build", "start", "dev"}
        return bool(builds and node.dependencies(files, part.folder)) and part.folder.count("/") == 0
    count = _counts(files, part.folder)[part.language]
    if count >= 3:
        return True
    return count > 0 and bool(installers.fitting(files, part.language, part.folder)) and part.language != "go"
