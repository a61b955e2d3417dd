"""The workspace's files."""

from typing import Annotated

from reflexbox.errors import Problem
from reflexbox.models.sessions import Text, Unicode
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.replies import Match
from reflexbox.orchestrator.text import rendering
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool

FilePath = Annotated[Text, doc("From the project's root.", min_length=1)]
IN_CONTEXT = 10


@tool("view", fresh=True, in_reviews="reading")
async def read_file(
    call: Call,
    path: FilePath,
    offset: Annotated[int, doc("The first line to read.", ge=1)] = 1,
    limit: Annotated[int, doc("How many lines.", ge=1)] = 2000,
) -> Reply:
    """Read a text file of the project, or of an installed package (such as flask/app.py), with line numbers."""
    page = await call.ask(calls.files_read(path=path, offset=offset, limit=limit))
    rows = page.numbered()
    page.lines = page.lines[: len(rows)]
    following = offset + len(rows)
    if not rows:
        rows = [f"{page.path} has {page.total_lines} lines."]
    elif following <= page.total_lines:
        rows.append(f"[The file has {page.total_lines} lines. Continue with offset={following}.]")
    return Reply(text="\n".join(rows), data=page)


@tool("view", fresh=True, in_reviews="reading")
async def list_directory(call: Call, path: FilePath = ".") -> Reply:
    """List a folder of the project: folders first, and files with their size in bytes."""
    listing = await call.ask(calls.files_entries(path=path))
    marks = {"folder": "/", "link": " (link)"}
    rows = rendering.fitting(entry.name + marks.get(entry.kind, f" {entry.size}") for entry in listing.entries)
    if len(rows) < listing.total:
        rows.append(f"[{listing.total - len(rows)} more. search_files with a glob finds one by name.]")
    return Reply(text="\n".join(rows) or "The folder is empty.", data=listing)


@tool("view", fresh=True, in_reviews="reading")
async def search_files(
    call: Call,
    pattern: Annotated[Text, doc("A Perl regular expression.", min_length=1, max_length=1000)],
    path: Annotated[Text, doc("The folder or file to search.")] = ".",
    glob: Annotated[Text | None, doc("Only files with such a name, like `*.py`.")] = None,
    regex: Annotated[bool, doc("False reads the pattern as plain text.")] = True,
    ignore_case: bool = False,
    context: Annotated[int, doc(f"Lines to show on each side of the first {IN_CONTEXT} matches.", ge=0, le=200)] = 0,
) -> Reply:
    """Search the project's files, or an installed package that `path` names. Ignored and binary files are skipped."""
    found = await call.ask(
        calls.files_search(pattern=pattern, path=path, glob=glob, regex=regex, ignore_case=ignore_case, count=200)
    )
    passages, covered = await _passages(call, found.matches[:IN_CONTEXT], context) if context else ([], set())
    rest = [match for match in found.matches if (match.path, match.line) not in covered]
    rows = rendering.fitting([*passages, *(f"{match.path}:{match.line}: {match.text}" for match in rest)])
    if more := found.total - len(found.matches) + len(passages) + len(rest) - len(rows):
        rows.append(f"[{more} more. Narrow the pattern, the path or the glob.]")
    if found.ignored:
        rows.append(f"No matches, but in ignored files, which `path` can name: {rendering.some(found.ignored, 5)}.")
    return Reply(text="\n".join(rows) or "No matches.", data=found)


async def _passages(call: Call, matches: list[Match], context: int) -> tuple[list[str], set[tuple[str, int]]]:
    """The text around the matches, with no line twice, as far as it fits; and the lines that it has."""
    passages, covered = list[str](), set[tuple[str, int]]()
    for match in matches:
        around = range(max(1, match.line - context), match.line + context + 1)
        if not (wanted := [line for line in around if (match.path, line) not in covered]):
            continue
        try:
            rows = (await call.ask(calls.files_read(path=match.path, offset=wanted[0], limit=len(wanted)))).numbered()
        except Problem:  # too large to read, or gone: its match is still listed
            continue
        joins = (match.path, wanted[0] - 1) in covered
        passage = "\n".join(rows if joins else [f"[{match.path}]", *rows])
        if len("\n".join([*passages, passage]).encode()) > rendering.BODY_BYTES - 1000:
            break
        passages += [passage] if rows else []
        covered.update((match.path, line) for line in wanted[: len(rows)])
    return passages, covered


@tool("destroy", "write", in_reviews="editing")
async def write_file(call: Call, path: FilePath, content: Unicode) -> Reply:
    """Create or replace a file in the sandbox's copy of the project. The user's own files are not touched."""
    created = await call.ask(calls.files_write(path=path, content=content))
    size = len(content.encode())
    return Reply(text=f"{'Created' if created else 'Replaced'} {path} ({size} bytes).", data={"created": created})


@tool("destroy", "write", fresh=True, in_reviews="editing")
async def edit_file(
    call: Call,
    path: FilePath,
    old_string: Annotated[str, doc("The exact text to replace. It must be there exactly once.", min_length=1)],
    new_string: Unicode,
    replace_all: Annotated[bool, doc("Replace it wherever it is.")] = False,
) -> Reply:
    """Replace text in a file of the sandbox's copy, keeping its line ends. Restart the app to run the change."""
    lines = await call.ask(calls.files_edit(path=path, old=old_string, new=new_string, everywhere=replace_all))
    first = lines[0] if lines else 1
    around = min(new_string.count("\n"), 30) + 5
    page = await call.ask(calls.files_read(path=path, offset=max(1, first - 2), limit=around))
    where = f"line {first}" if len(lines) == 1 else f"{len(lines)} places"
    return Reply(text="\n".join([f"Edited {page.path} at {where}:", *page.numbered()]), data={"lines": lines})
