"""What went wrong, without running it again."""

from typing import Annotated

from reflexbox.models.tools import Reply
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.text import crashes
from reflexbox.orchestrator.text.rendering import BODY_BYTES, abridged
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool

LIST_BYTES = 3000


@tool("view", in_reviews="running")
async def get_crashes(
    call: Call, id: Annotated[int | None, doc("The crash to show in full. By default the newest.", ge=1)] = None
) -> Reply:
    """The app's uncaught exceptions, panics and logged 500s, captured as they happened: the stack (innermost first)
    with source, causes and each frame's locals. One is shown in full and the rest are listed. Start here."""
    found = await call.ask(calls.crashes_read(id=id))
    if not found.crash:
        return Reply(text="No crash was captured. If the app failed in another way, get_output_logs tells.", data=found)
    starts = call.session.app.starts
    others = [crashes.brief(other, starts) for other in found.crashes if other.id != found.crash.id]
    rows = abridged(others, "[{} older ones are in the reply's data]", LIST_BYTES)
    listed = "\n".join(["\n\nOthers, which an id shows in full:", *rows]) if rows else ""
    return Reply(text=crashes.whole(found.crash, starts, BODY_BYTES - len(listed.encode())) + listed, data=found)
