"""Which of a project's files, and which parts of files, are its tests or say how they are run."""

import asyncio
import json
import re
from bisect import bisect
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

import tomlkit

from reflexbox.files.trees import PLAIN, SYMLINK, Content, Tree
from reflexbox.models.changes import FileChange
from reflexbox.orchestrator.changes import diffs, states
from reflexbox.orchestrator.changes.merging import differing, overlaid
from reflexbox.orchestrator.store.vault import Vault

TEST = re.compile(
    r"(^|/)(tests?|testing|specs?|e2e|testdata|__(tests|mocks|snapshots)__|[^/]*\.\w*Tests?)/"
    r"|(^|/)(tests?[-_.]|run_?tests?\.)[^/]*$|[-._](test|spec)s?\.\w+$|Tests?\.[cf]s$"
)
SETTINGS = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|(pytest|unittest|sitecustomize)(\.py|/.*)"
    r"|(jest|vitest|playwright|ava)\.(config|setup|workspace)\.\w+|\.(mocharc|taprc)[^/]*"
    r"|\.cargo/config(\.toml)?|nextest\.toml|[^/]*\.runsettings|xunit\.runner\.json)$"
)
"""A module that is named as a runner is would be run in its place."""
KEYS = {
    "pyproject.toml": ["tool.pytest", "tool.tox", "tool.coverage", "project.entry-points.pytest11"],
    "Cargo.toml": ["test", "package.autotests", "lib.test", "lib.doctest", "lib.harness", "profile.test"],
    "package.json": ["scripts.(pre|post)?test.*", "jest|mocha|ava|tap|c8|nyc"],
}
"""In files that also say other things. Each step is a pattern."""
SETUP_CFG = re.compile(r"(?m)^\[(tool:pytest|coverage:\w+)\].*(\n(?!\[).*)*\n?")
RUST_TEST = re.compile(r"(?m)^#\[(cfg\((all\()?test\b.*|(\w+::)?test\b.*)\]")
RUST_DOCTEST = re.compile(r"(?m)^[ \t]*//[/!] ?```.*\n(?:[ \t]*//[/!](?! ?```).*\n)*+.*")
PYTHON_DOCTEST = re.compile(r'''(?m)^[ \t]*>>> .*(?:\n[ \t]*(?!"""|\'\'\')\S.*)*''')
HUNK = re.compile(r"(?m)^@@ -(\d+)(\S*) \+(\d+)")
RUST_TOKEN = re.compile(r"""(?s)//[^\n]*|/\*.*?(?:\*/|\Z)|\br(#*)".*?(?:"\1|\Z)|"(?:\\.|[^"\\])*+"?|'\\?.'|[{};]""")
NEW_TEST = re.compile(
    r"(async def|def|class|import|from|use|func|const \S+ = require|(test|it|describe)\b)\b"
    r'|@|#\[|//|# |>>> |\[(Fact|Theory|Test)|"[\w./-]+"$'
)
"""How an addition begins that leaves the tests around it as they were."""
SKIP = re.compile(r"(?i)skip|xfail|ignore|expectedFailure|\.only\b|todo|go:build|autouse|cfg\((?!test\))")


def is_test(name: str) -> bool:
    return bool(TEST.search(name) or SETTINGS.search(name))


async def with_tests_of(vault: Vault, files: Tree, reference: Tree) -> Tree:
    """`files`, with the tests and their settings as the reference has them."""
    names = differing(files, reference)
    mixed = [name for name in names if name in files and _joiner(name, files, reference)]

    def joined() -> Iterator[tuple[str, Content]]:
        for name in mixed:
            join, code = _joiner(name, files, reference), _text(vault, files, name)
            assert join
            yield name, Content(files[name].split()[0], _bytes(join(code, _text(vault, reference, name))))

    whole = overlaid(files, reference, [name for name in names if is_test(name)])
    return whole | (await states.add(vault, joined()) if mixed else {})


async def altered(vault: Vault, old: Tree, new: Tree) -> list[FileChange]:
    """How a change alters the tests that were there, or how they are run. A test that is only added is not that."""
    names = [name for name in differing(old, new) if name in old or SETTINGS.search(name) or _is_manifest(name)]

    numbers: dict[tuple[str, str], list[int]] = {}

    def parts(sign: str, files: Tree) -> Iterator[tuple[str, Content]]:
        for name in names:
            if name.endswith((".rs", ".py")) and not is_test(name):
                lines = _test_lines(name, _text(vault, files, name))
                part, numbers[sign, name] = "".join(lines.values()), list(lines)
            else:
                part = join("", _text(vault, files, name)) if (join := _joiner(name, old, new)) else ""
            if part.strip("{}\n"):
                yield name, Content(PLAIN, _bytes(part))

    def renumbered(change: FileChange) -> FileChange:
        def start(sign: str, line: str) -> str:
            return next(map(str, numbers.get((sign, change.path), [])[int(line) - 1 : int(line)]), line)

        diff = HUNK.sub(lambda found: f"@@ -{start('-', found[1])}{found[2]} +{start('+', found[3])}", change.diff)
        return change.model_copy(update={"diff": diff})

    sides = [
        {name: files[name] for name in names if name in files and is_test(name)}
        | await states.add(vault, parts(sign, files))
        for sign, files in (("-", old), ("+", new))
    ]
    changes = await diffs.between(vault, *sides)
    return await asyncio.to_thread(lambda: [renumbered(each) for each in changes if not _only_adds_tests(each)])


def _test_lines(name: str, text: str) -> dict[int, str]:
    """By number, those of a source file's doctests and inline tests."""
    is_rust, starts = name.endswith(".rs"), [0, *(end.end() for end in re.finditer("\n", text))]
    spans = [each.span() for each in (RUST_DOCTEST if is_rust else PYTHON_DOCTEST).finditer(text)]
    spans += _rust_tests(text) if is_rust else []
    lines = text.split("\n")
    numbers = {number for start, end in spans for number in range(bisect(starts, start), bisect(starts, end - 1) + 1)}
    return {number: f"{lines[number - 1]}\n" for number in sorted(numbers)}


def _only_adds_tests(change: FileChange) -> bool:
    if change.removed or change.binary or change.cut or change.status in ("deleted", "renamed"):
        return False
    if SETTINGS.search(change.path) or _is_manifest(change.path):
        return False
    additions = re.findall(r"(?m)(?:^\+.*\n)+", change.diff.partition("\n@@")[2])
    texts = [re.sub(r"(?m)^\+", "", addition).strip() for addition in additions]
    return all(not text or (NEW_TEST.match(text.partition("\n")[0]) and not SKIP.search(text)) for text in texts)


def _is_manifest(name: str) -> bool:
    return name.rpartition("/")[2] in (*KEYS, "setup.cfg")


def _joiner(name: str, *trees: Tree) -> Callable[[str, str], str] | None:
    """For a file that holds both: what makes one of the first text's code and the second's tests."""
    base = name.rpartition("/")[2]
    if is_test(name) or any(tree.get(name, "").startswith(SYMLINK) for tree in trees):
        return None
    if base in KEYS:
        return lambda code, tests: _join_keys(base, code, tests)
    if base == "setup.cfg":
        return lambda code, tests: _join_spans(code, tests, lambda text: [m.span() for m in SETUP_CFG.finditer(text)])
    return (lambda code, tests: _join_spans(code, tests, _rust_tests)) if name.endswith(".rs") else None


def _join_spans(code: str, tests: str, find: Callable[[str], list[tuple[int, int]]]) -> str:
    """The new parts take the old ones' places, so that as few lines move as can be."""
    parts, pieces, position = [tests[start:end] for start, end in find(tests)], [], 0
    for start, end in find(code):
        pieces += [code[position:start], parts.pop(0) if parts else ""]
        position = end
    return "\n".join(["".join(pieces) + code[position:], *parts])


def _rust_tests(text: str) -> list[tuple[int, int]]:
    """The items at the top level that only tests are built with, each with its attributes."""
    spans, position = [], 0
    while found := RUST_TEST.search(text, position):
        start, depth, end = found.start(), 0, len(text)
        while start > position and text.startswith("#[", above := text.rfind("\n", 0, start - 1) + 1):
            start = above
        for token in RUST_TOKEN.finditer(text, found.end()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if not depth and token[0] in ("}", ";"):
                end = text.find("\n", token.end()) + 1 or len(text)
                break
        spans.append((start, position := end))
    return spans


def _join_keys(base: str, code: str, tests: str) -> str:
    is_json = base.endswith(".json")
    try:
        ours, theirs = (json.loads(text or "{}") if is_json else tomlkit.parse(text) for text in (code, tests))
    except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError):  # its own tool will say what is wrong
        return code
    changed = [_copy(theirs, ours, re.split(r"\.(?!\*)", path)) for path in KEYS[base]]
    if not any(changed):
        return code
    return f"{json.dumps(ours, indent=2, ensure_ascii=False)}\n" if is_json else tomlkit.dumps(ours)


def _copy(source: Any, target: Any, steps: list[str]) -> bool:
    """Make the target's keys at these steps as the source's. False if they were."""
    if not (isinstance(source, MutableMapping) and isinstance(target, MutableMapping)):
        return False
    changed = False
    for key in [key for key in {**source, **target} if re.fullmatch(steps[0], key)]:
        if steps[1:]:
            inner = target.get(key, {})
            if _copy(source.get(key, {}), inner, steps[1:]):
                changed = True
                target.setdefault(key, inner)
        elif source.get(key) != target.get(key):
            changed = True
            if key in source:
                target[key] = source[key]
            else:
                del target[key]
    return changed


def _text(vault: Vault, files: Tree, name: str) -> str:
    contents = vault.contents({name: files[name]}) if name in files else ()
    return "".join(content.data.decode(errors="surrogateescape") for _, content in contents)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
