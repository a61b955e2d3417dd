"""What the kernel or a database says is in the way, which no stack shows."""

import re
from os.path import basename

from reflexbox.sandbox.diagnosis.digests import Digest
from reflexbox.sandbox.diagnosis.looks.databases import SQLITE
from reflexbox.sandbox.diagnosis.project import Project, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight

STATEMENT = 120
PIPES = r"(?i)\b{0}(=[\w.]*PIPE|Pipe\(|\(Stdio::piped)|(?<!thread::)(?<!tokio::)\bspawn\(\s*[\w\"'`]"
FILE_LOCKS = r"(?i)\b(flock|lockf)\((?!.*LOCK_UN)"
RUNS = r"\b(exec|execFile|spawn)Sync\("


def are_in(sight: Sight) -> bool:
    return bool(sight.pipes or sight.file_locks or sight.locks or sight.children)


def added(found: Digest, sight: Sight, project: Project) -> Digest:
    kinds = (sight.children, _with_child), (sight.pipes, _with_pipe), (sight.file_locks, _with_file_lock)
    in_sqlite = any((each.get("waits") or {}).get("type") == SQLITE for each in sight.waiters)
    for seen, add in (*kinds, (sight.locks or sight.transactions * in_sqlite, _with_lock)):
        found = add(found, seen[0], project) if seen else found
    return found


def _with(found: Digest, finding: str, lines: list[Json], note: str, project: Project) -> Digest:
    """After the line that waits."""
    others = [project.suspect([each], note) for each in lines if where(each) not in map(where, found.suspects[:1])]
    return Digest(f"{finding} {found.finding}", [*found.suspects[:1], *others[:2], *found.suspects[1:]], found.notes)


def _with_child(found: Digest, child: Json, project: Project) -> Digest:
    """Node cannot be asked where it stands meanwhile, so the line is one that names the most of the command."""
    words = set(map(basename, re.findall(r"[\w./-]+", child["command"])))
    files = [name for each in child["arguments"] if (name := project.name(each))]
    lines = project.search(RUNS, files or [".js", ".mjs", ".cjs", ".ts"])
    lines.sort(key=lambda each: -len(words.intersection(re.findall(r"[\w.-]+", project.text(where(each))))))
    guesses = [project.suspect([each], "Guess: runs it, and waits") for each in lines[:2]]
    finding = f"Blocked: Node's event loop waits for `{child['command']}` to end."
    return Digest(finding, [*guesses, *found.suspects], found.notes)


def _with_pipe(found: Digest, pipe: Json, project: Project) -> Digest:
    made = project.search(PIPES.format(pipe["stream"]), [each["file"] for each in found.suspects])
    finding = f"Full pipe: `{pipe['program']}` cannot write to its {pipe['stream']}, since nothing reads that."
    return _with(found, finding, made[:1], f"makes a pipe of a child's {pipe['stream']}", project)


def _with_file_lock(found: Digest, lock: Json, project: Project) -> Digest:
    holder = lock["holder"] or "its own process, through another descriptor"
    finding = f"File lock: {lock['file'].removeprefix(f'{project.root}/')} is held by {holder}."
    takers = project.search(FILE_LOCKS, [each["file"] for each in found.suspects])
    return _with(found, finding, takers, "locks a file too", project)


def _with_lock(found: Digest, lock: Json, project: Project) -> Digest:
    waiting, last, state = (" ".join(lock.get(name, "").split()) for name in ("waiting", "last", "state"))
    start = re.split(r"\$\d|\d|'", last)[0].strip()[:60]  # up to its first value

    def has(line: Json, statement: str) -> int:
        text = project.text(where(line))
        return max(length for length in range(len(statement) + 1) if statement[:length] in text)

    sources = project.search(re.escape(start), []) if len(start) > 10 else []
    takers = sorted((each for each in sources if has(each, last) >= has(each, waiting)), key=lambda at: -has(at, last))
    held = f"a connection that is {state} after `{last[:STATEMENT]}`"
    note = "runs the last statement of the transaction that holds the lock"
    who = f"`{waiting[:STATEMENT]}`" if waiting else "a statement"
    return _with(found, f"Database lock: {who} waits for {held}.", takers, note, project)
