"""What a Python project's guides add to its other files: a server's start, settings to copy, and a first setup."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from string import Template

from reflexbox.plan import shell
from reflexbox.plan.adapting import SERVING, WORKING, Adapter, Simple, Unusable
from reflexbox.plan.files import Files, join, parent
from reflexbox.plan.findings import Candidate, Findings, Rank, Told
from reflexbox.plan.model import Start, Step
from reflexbox.plan.python.needs import Needs

SERVE = r" (run|serve|server|runserver|start|http|web|webui|--port\S*)( |$)"
NOT_THE_APP = r" (-h|--help|--version)\b|\b(pip|venv|http\.server|mkdocs|sphinx\S*|pytest|unittest|setup\.py|tests?)\b"
PLACEHOLDER = r"[<>\[\]{}$~]|\.\.\.|path/to|(?i:\b(your|my)[-_]?\w)| [A-Z_]{3,}( |$)"
EXAMPLE = r"(?i)[._-](example|sample|template|tmpl|dist|default|dev)\b|\b(example|sample)[._-]"
SETTINGS = r"(?i)(settings|conf(ig)?|secrets?|local|dev)[^/]*\.(py|ya?ml|toml|ini|json|cfg|conf)$"
CREATES = (
    r"(re)?(init|create|setup)[-_ ]?(db|database|tables)|(db|database) (init|create|upgrade|migrate)|migrate|initdb"
)
ONLY_WRITES = r"(flask|\.py) db (init|migrate)"
"""Flask-Migrate's commands that write scripts, and no tables."""
AT_HOME = r"(?<= )~/[\w-]+(?= |$)"
IMPORTS = (
    r"""(?m)^(from (\.+|[\w.]*$FOLDER\.)?$NAME import|(from (\.|[\w.]*$FOLDER) )?import $NAME\b)"""
    r"""|(SETTINGS_MODULE['"], *|from_object\(|from_pyfile\()['"][\w.]*\b$NAME(\.py|\.[A-Z]\w+)?['"]\)"""
)
OPENS = r"""\b(open|read|from_file|from_pyfile)\([^\n]{0,80}['"/]$FILE['"]"""
MAX_COPIES, MAX_EXAMPLES, MAX_READ = 3, 10, 300


def start(found: Findings, adapter: Adapter, needs: Needs) -> Iterator[Candidate]:
    """The first command that serves. Once a guide has imported the package, what it starts is its reader's app."""
    own = {target.partition(".")[0].partition(":")[0] for target in needs.scripts.values()}
    imports = (re.match(r"(?:>>> )?(?:from|import) (\w+)", each.line) for each in found.told)
    end = next((index for index, module in enumerate(imports) if module and module[1] in own), None)
    has_address = any(each.serves for each in found.told)
    for told, command in _usable(found.told[:end], adapter):
        if _is_own(found.files, needs, command):
            is_bare = re.fullmatch(r"(python (-m )?)?\S+", command.text)
            serves = (is_bare and told.serves) or (has_address and re.search(SERVE, command.text))
        else:
            serves = not needs.packaged and re.search(SERVING, command.text)
        if serves and not re.search(rf"{WORKING}|{CREATES}|\b(init|install|setup)\b", command.text):
            folders = [Step(f"mkdir -p {each}", told.source) for each in re.findall(AT_HOME, command.text)]
            yield Candidate(Rank.README, Start(command.command, told.source, command.folder, serves=True), folders)
            return


def copies(found: Findings, folder: str) -> list[Step]:
    """Of settings from their examples. A `.env` is not among them: its example's variables are given one by one."""
    files, steps = found.files, dict[str, Step]()
    for example, target, source in [*_told_copies(found), *_needed_copies(files, folder)]:
        inside = files.is_file(example) and files.is_folder(parent(target))
        if inside and re.search(SETTINGS, target) and not files.exists(target):
            command = f"test -e {shlex.quote(target)} || {shlex.join(['cp', '--', example, target])}"
            steps.setdefault(target, Step(command, source, optional=True))
    return list(steps.values())[:MAX_COPIES]


def _told_copies(found: Findings) -> Iterator[tuple[str, str, str]]:
    for told in [*found.told, *(Told(job.value, job.source, ".") for job in found.test_installs)]:
        for words, _ in shell.split(told.line) if re.search(r"\b(cp|mv) ", told.line) else ():
            if len(words) == 3 and words[0] in ("cp", "mv") and re.search(EXAMPLE, words[1]):
                example, target = (join(told.folder, shell.unquoted(word)) for word in words[1:])
                yield example, target, told.source


def _needed_copies(files: Files, folder: str) -> Iterator[tuple[str, str, str]]:
    """Those that the code loads under no condition, though a guide may ask for them only in a sentence."""
    for example in files.program(folder, rf"(?:{EXAMPLE.removeprefix('(?i)')})[^/]*$")[:MAX_EXAMPLES]:
        base = re.sub(EXAMPLE, "", posixpath.basename(example))
        if not re.search(SETTINGS, base) or files.exists(target := join(parent(example), base)):
            continue
        parts = {"NAME": base[:-3], "FOLDER": posixpath.basename(parent(example)), "FILE": base}
        use = Template(IMPORTS if base.endswith(".py") else OPENS).substitute(
            {key: re.escape(part) for key, part in parts.items()}
        )
        for name in files.program(folder, r"(?<![aw]sgi)\.py$")[:MAX_READ]:
            if loads := re.search(use, files.text(name)):
                yield example, target, files.cite_at(name, loads.start())
                break


def first_setup(found: Findings, adapter: Adapter, needs: Needs) -> list[Step]:
    """The project's own command that creates its tables."""
    has_scripts = any(re.search(r"(migrations|alembic|versions)/.*\.py$", name) for name in found.files.below("."))
    idle = ONLY_WRITES if has_scripts else r"(flask|\.py) db "
    for told, command in _usable([each for each in found.told if re.search(CREATES, each.line)], adapter):
        is_own = command.words[0] == "flask" or _is_own(found.files, needs, command)
        if is_own and re.search(rf" ({CREATES})(\.py)?$", command.text) and not re.search(idle, command.text):
            return [Step(command.command, told.source, command.folder, optional=True, once=True)]
    return []


def _usable(lines: list[Told], adapter: Adapter) -> Iterator[tuple[Told, Simple]]:
    """The commands that could run as they stand: with no placeholder, and no file that the project lacks."""
    for told in lines:
        if re.search(f"{PLACEHOLDER}|{NOT_THE_APP}", re.sub(AT_HOME, "", told.line)):
            continue
        with suppress(Unusable):
            for command in adapter.commands(re.sub(r"^python3\b", "python", told.line), told.folder):
                adapter.check(command)
                words = command.words[3:] if command.words[1:2] == ["-m"] else command.words[1:]
                paths = [word for word in words if re.search(r"^(?!~)[^=:]*(/|\.[a-z]{2,6}$)", word)]
                if all(adapter.files.exists(join(command.folder, each)) for each in paths):
                    yield told, command


def _is_own(files: Files, needs: Needs, command: Simple) -> bool:
    """Whether it runs one of the project's commands, scripts or modules."""
    program, first, second = [*command.words, "", ""][:3]
    if program != "python":
        return program in needs.scripts
    if first != "-m":
        return first.endswith(".py")
    top = second.partition(".")[0]
    return bool(top) and any(files.exists(join(command.folder, each)) for each in (top, f"{top}.py", f"src/{top}"))
