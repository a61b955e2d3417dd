"""The three-way merge behind sync, apply and rollback."""

import asyncio
from collections.abc import Iterator

from reflexbox.files.trees import SYMLINK, Content, Tree, folders_of
from reflexbox.orchestrator.store.vault import Vault


def differing(one: Tree, other: Tree) -> list[str]:
    return sorted({name for name, _ in one.items() ^ other.items()})


def overlaid(tree: Tree, source: Tree, names: list[str]) -> Tree:
    """`tree`, with each of these paths as `source` has it or lacks it."""
    result = tree.copy()
    for name in names:
        result.pop(name, None)
    result.update((name, source[name]) for name in names if name in source)
    return result


async def merge(vault: Vault, base: Tree, ours: Tree, theirs: Tree) -> tuple[Tree, list[str]]:
    """Our files with their edits, and the paths where those clash with ours, which stay as we have them."""
    edited = [name for name in differing(base, theirs) if ours.get(name) != theirs.get(name)]
    merged = overlaid(ours, theirs, [name for name in edited if ours.get(name) == base.get(name)])
    contested = [name for name in edited if ours.get(name) != base.get(name)]
    on_all_sides = [name for name in contested if name in base and name in ours and name in theirs]
    joined = await vault.keep(_join(vault, on_all_sides, base, ours, theirs)) if on_all_sides else {}
    merged |= joined
    conflicts = {name for name in contested if name not in joined}
    for name in await asyncio.to_thread(file_and_folder, merged):
        conflicts.add(name)
        if name not in ours:
            del merged[name]
    return merged, sorted(conflicts)


def _join(vault: Vault, names: list[str], *sides: Tree) -> Iterator[tuple[str, Content]]:
    versions = [vault.contents({name: side[name] for name in names}) for side in sides]
    for (name, base), (_, ours), (_, theirs) in zip(*versions, strict=True):
        if SYMLINK in (base.mode, ours.mode, theirs.mode):
            continue
        if theirs.data in (base.data, ours.data) or ours.data == base.data:
            data: bytes | None = theirs.data if ours.data == base.data else ours.data
        else:
            data = vault.merge_text(base.data, ours.data, theirs.data)
        if data is not None:
            yield name, Content(theirs.mode if ours.mode == base.mode else ours.mode, data)


def file_and_folder(tree: Tree) -> set[str]:
    """One side can make a file where the other makes a folder."""
    return {clash for name in tree for folder in folders_of(name) if folder in tree for clash in (name, folder)}
