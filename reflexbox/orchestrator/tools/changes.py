"""The workspace's changes: seeing them, taking them back, and handing them to the user."""

from typing import Annotated

from reflexbox.models.sessions import Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.changes import applying, checkpoints, diffs
from reflexbox.orchestrator.proofs import records
from reflexbox.orchestrator.text.rendering import BODY_BYTES, abridged, clip, some
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool


@tool("view")
async def get_changes(
    call: Call,
    path: Annotated[Text | None, doc("Only this file or folder.")] = None,
    since: Annotated[diffs.Since, doc("The last sync with the user's files, or the session's start.")] = "sync",
) -> Reply:
    """The diff of what was changed in the sandbox and not yet applied to the user's files."""
    found = await diffs.changes(call.session, since)
    if path and (wanted := path.removeprefix("./").rstrip("/")) not in ("", "."):
        found.files = [file for file in found.files if f"{file.path}/".startswith(f"{wanted}/")]
    rows = abridged([file.summary for file in found.files], "[and {} more files]", BODY_BYTES // 3) or ["No changes."]
    if found.left_out:
        rows.append(f"[Too large to track: {clip(some(found.left_out), 1000)}]")
    if found.tables and not path:
        tables = abridged([f"  {each.summary}" for each in found.tables], "  and {} more tables", BODY_BYTES // 8)
        rows += ["Data, since the app first started. It is never applied:", *tables]
    rows += [f"[{clip(note, 1000)}]" for note in found.notes]
    room, cut = BODY_BYTES - len("\n".join(rows).encode()), 0
    for file in found.files:
        shown = clip(file.diff, room) if len(found.files) == 1 else file.diff
        size = len(shown.encode()) + 1
        cut += file.cut or shown != file.diff or size > room
        if size <= room:
            rows.append(shown.removesuffix("\n"))
            room -= size
    if cut:
        rows.append(f"[{cut} diffs are cut or left out. Give a path, or use read_file.]")
    return Reply(text="\n".join(rows), data=found)


@tool("control", "write", stores_arguments=True)
async def checkpoint(
    call: Call, name: Annotated[Text | None, doc("For rollback.", min_length=1, max_length=100)] = None
) -> Reply:
    """Remember the workspace's files and databases as they are now. This is also done before every agent run."""
    made = await checkpoints.create(call.session, name)
    return Reply(text=f"Made checkpoint {made.label}.", data=made)


@tool("destroy", "write", stores_arguments=True)
async def rollback(
    call: Call,
    name: Annotated[Text | None, doc("A checkpoint's name or number, or `baseline`. By default the newest.")] = None,
) -> Reply:
    """Put the files and databases back as at a checkpoint. Other ignored files and the user's own edits stay."""
    done = await checkpoints.roll_back(call.session, name)
    return Reply(text=await checkpoints.tell(call.session, done), data=done)


@tool("destroy", "write", for_agent=False, own_machine=True)
async def apply_changes(call: Call) -> Reply:
    """Write the sandbox's changes into the user's real project, merged with their own edits, all or nothing."""
    done = await applying.apply(call.session)
    text = f"Applied: {some(done.files, 100)}." if done.files else "No changes to apply."
    for last in records.listing(call.parts.db, call.session)[:1] if done.files else ():
        text += "" if last.verdict == "PROVEN" else f" The last proof said {last.verdict}, so no fix is proven."
    return Reply(text=text, data=done)
