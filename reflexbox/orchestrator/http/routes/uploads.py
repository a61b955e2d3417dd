"""Filling a workspace with no link: from an example, an archive, a git repository, or a folder in a browser."""

import asyncio
from collections.abc import AsyncIterable
from tempfile import TemporaryFile
from typing import Annotated, get_args

from fastapi import APIRouter, Request
from pydantic import AfterValidator, BaseModel, Field
from starlette.concurrency import iterate_in_threadpool

from reflexbox import examples, ignoring
from reflexbox.errors import Code, Problem
from reflexbox.files.folder import Folder
from reflexbox.files.trees import MAX_DEPTH
from reflexbox.models.sessions import Grant, Input, SyncReport, Text, Unicode
from reflexbox.orchestrator.changes.transfer import at_most
from reflexbox.orchestrator.dependencies.settings import InstallSettings
from reflexbox.orchestrator.dependencies.workshop import certificates, workshop
from reflexbox.orchestrator.http import archives
from reflexbox.orchestrator.http.access import ManagedSession, Parts, Person, TheParts
from reflexbox.orchestrator.policy.admission import allows_local
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.settings import RuntimeName

router = APIRouter(tags=["uploads"])


class Choices(BaseModel):
    examples: dict[str, examples.Example]
    runtimes: list[RuntimeName]
    default_runtime: RuntimeName
    max_project_mb: int
    max_project_files: int
    grants: list[Grant]
    hosts: list[str] | None
    """The rules that the caller's allowed hosts must lie within. None for an administrator."""
    images: list[str] | None
    """The patterns that the caller's image must match. None for an administrator."""


def _shallow(name: str) -> str:
    if name.count("/") > MAX_DEPTH:
        raise ValueError(f"is over {MAX_DEPTH} folders deep")
    return name


class Candidates(Input):
    names: list[Annotated[Unicode, AfterValidator(_shallow)]]
    """Paths from the project's root. A folder's ends with a slash."""
    deciding: dict[str, str] = {}
    """The text of each `.gitignore` and `pyvenv.cfg` above them, and of `.git/info/exclude`, by path."""


class Repository(Input):
    url: str = Field(pattern=r"^https?://[^\s\x00]+$", max_length=2000)
    branch: Text | None = Field(None, min_length=1, max_length=250)
    """A branch or a tag. By default, the repository's own."""


@router.get("/uploads/choices")
async def list_choices(parts: TheParts, caller: Person) -> Choices:
    """What a new session can be made from, how large it may be, and what the caller may give it."""
    policy = parts.policy
    with parts.db.transaction() as sql:
        local = allows_local(sql, policy)
    return Choices(
        examples=examples.catalog(),
        runtimes=[name for name in parts.fleet.runtimes.offered if local or name != "local"],
        default_runtime=parts.settings.runtime or "docker",
        max_project_mb=parts.settings.max_project_mb,
        max_project_files=parts.settings.max_project_files,
        grants=list(get_args(Grant)) if caller.admin else policy.member_grants,
        hosts=None if caller.admin else policy.member_hosts,
        images=None if caller.admin else policy.member_images,
    )


@router.post("/uploads/sift")
async def sift(candidates: Candidates, _: Person) -> list[str]:
    """The names that belong in an upload. Ask a level at a time, and an ignored folder is never read."""
    return await asyncio.to_thread(ignoring.kept, candidates.names, candidates.deciding)


@router.post("/sessions/{session_id}/examples/{name}")
async def add_example(parts: TheParts, session: ManagedSession, name: str) -> SyncReport:
    """Copy a bundled example into the workspace."""
    if name not in (catalog := examples.catalog()):
        raise Problem(Code.NOT_FOUND, f"There is no example {name}. There are: {', '.join(catalog)}.")
    root = examples.FOLDER / name
    names = ignoring.kept([str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()], {})
    return await parts.launcher.receive(session, iterate_in_threadpool(Folder(root).pack(names)))


@router.put("/sessions/{session_id}/archive/workspace")
async def add_archive(parts: TheParts, session: ManagedSession, request: Request) -> SyncReport:
    """Unpack a zip or tar archive into the workspace, without its one top folder or its ignored files."""
    return await _unpack(parts, session, request.stream())


@router.post("/sessions/{session_id}/clone")
async def add_repository(parts: TheParts, session: ManagedSession, repository: Repository) -> SyncReport:
    """Add the files of a repository's newest commit. A sandbox of its own clones it, with an install's network."""
    wait = InstallSettings.load().install_minutes * 60
    request = calls.repository_clone(url=repository.url, branch=repository.branch, ca=certificates(), wait=wait)
    async with workshop(parts.fleet, session) as loan:
        return await _unpack(parts, session, loan.supervisor.download(request))


async def _unpack(parts: Parts, session: Session, archive: AsyncIterable[bytes]) -> SyncReport:
    settings = parts.settings
    with TemporaryFile() as upload, TemporaryFile() as contents, TemporaryFile() as packed:
        async for data in at_most(archive, settings.max_project_mb << 20, archives.too_large(settings)):
            upload.write(data)
        upload.seek(0)
        await asyncio.to_thread(archives.repack, upload, contents, packed, settings)
        packed.seek(0)
        return await parts.launcher.receive(session, iterate_in_threadpool(iter(lambda: packed.read(2**18), b"")))
