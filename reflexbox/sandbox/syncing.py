"""Takes in files from the user's machine. An edit made on both sides is merged or reported, never overwritten."""

import asyncio
import os
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.git import BASELINE, SYNCED, Git
from reflexbox.wire.files import SYMLINK, Content, file_mode, read_content


def _members(archive: tarfile.TarFile, max_bytes: int, max_files: int) -> Iterator[tarfile.TarInfo]:
    for count, member in enumerate(archive):
        max_bytes -= member.size
        if max_bytes < 0 or count >= 2 * max_files:  # folders have entries too
            raise Problem(Code.TOO_LARGE, "The project is over REFLEXBOX_MAX_PROJECT_MB or _MAX_PROJECT_FILES.")
        if ".git" not in PurePosixPath(member.name).parts and (member.isfile() or member.issym() or member.islnk()):
            yield member


def unpack(box: Box, spool: IO[bytes], max_bytes: int, max_files: int) -> Iterator[tuple[str, Content]]:
    """The files and links of a tar archive. Every name and size is checked before the first is given."""
    try:
        with tarfile.open(fileobj=spool) as archive:
            members = list(_members(archive, max_bytes, max_files))
            for member in members:
                box.workspace.place(member.name)
            for member in members:
                name = PurePosixPath(member.name).as_posix()
                if member.issym():
                    yield name, Content(SYMLINK, os.fsencode(member.linkname))
                elif file := archive.extractfile(member):
                    yield name, Content(file_mode(member.mode), file.read())
    except (tarfile.TarError, EOFError, KeyError):
        raise Problem(Code.INVALID, "The upload is not a whole tar archive.") from None


async def take_in(box: Box, files: Iterable[tuple[str, Content | None]]) -> dict[str, list[str]]:
    """Apply the host's version of each file (None deletes it), and move the sync mark past those that fit."""
    git = Git(box)
    if not git.exists:
        await git.run("init", "--quiet", "--template=")
    known = await git.files(SYNCED)
    changed, conflicts = [], []
    with tempfile.TemporaryFile(dir=box.state) as script:
        script.write(f"commit {SYNCED}\ncommitter Reflexbox <> now\ndata 0\n".encode())
        if known is not None:
            script.write(f"from {SYNCED}^0\n".encode())
        for name, theirs in files:
            if await _settle(box, git, name, (known or {}).get(name), theirs):
                changed.append(name)
                script.write(_record(name, theirs))
            else:
                conflicts.append(name)
            if len(changed) % 100 == 0:
                await asyncio.sleep(0)
        script.seek(0)
        await git.run("-c", "pack.compression=1", "fast-import", "--quiet", "--date-format=now", stdin=script)
    if known is None:
        await git.run("update-ref", BASELINE, SYNCED)
    return {"changed": changed, "conflicts": conflicts}


async def _settle(box: Box, git: Git, name: str, base: str | None, theirs: Content | None) -> bool:
    path = box.workspace.place(name)
    if not path:
        return False
    ours = read_content(path)
    if ours == theirs:
        return True
    if (ours and ours.fingerprint) != base:
        if not (base and ours and theirs):
            return False
        if theirs.fingerprint == base:
            return True
        theirs = await _merge(git, base, ours, theirs)
        if not theirs:
            return False
    try:
        box.workspace.put(path, theirs)
    except (IsADirectoryError, NotADirectoryError, FileExistsError, PermissionError):
        return False
    return True


async def _merge(git: Git, base: str, ours: Content, theirs: Content) -> Content | None:
    base_mode, blob = base.split()
    if SYMLINK in (base_mode, ours.mode, theirs.mode):
        return None
    with tempfile.TemporaryDirectory() as folder:
        sides = {"ours": ours.data, "base": await git.run("cat-file", "blob", blob), "theirs": theirs.data}
        for side, data in sides.items():
            Path(folder, side).write_bytes(data)
        clashes, merged, _ = await git.attempt("merge-file", "-p", *(Path(folder, side) for side in sides))
    return None if clashes else Content(theirs.mode if ours.mode == base_mode else ours.mode, merged)


def _record(name: str, content: Content | None) -> bytes:
    """One file's command for git fast-import."""
    quoted = os.fsencode(name).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    if content is None:
        return b'D "%s"\n' % quoted
    return b'M %s inline "%s"\ndata %d\n%s\n' % (
        content.mode.encode(),
        quoted,
        len(content.data),
        content.data,
    )
