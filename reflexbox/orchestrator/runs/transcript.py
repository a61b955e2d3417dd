"""What a person sees of a conversation's entries."""

from contextlib import suppress

from markdown_it import MarkdownIt

from reflexbox.errors import Problem
from reflexbox.models.runs import Entry, Item
from reflexbox.orchestrator.runs import core
from reflexbox.orchestrator.text.highlighting import code_block

# An app can steer what the model writes, and an image would send a request as soon as it is shown.
_markdown = MarkdownIt("js-default", {"html": False, "highlight": code_block}).disable("image")


def item(entry: Entry) -> Item | None:
    if entry.kind in ("reply", "summary") and entry.text:
        html = _markdown.render(entry.text)
        return Item(
            run_id=entry.run_id,
            kind="text" if entry.kind == "reply" else "summary",
            text=entry.text,
            html=html,
        )
    if entry.call is None:
        return None
    name, arguments = entry.call["name"], entry.call["input"]
    with suppress(Problem):  # a call that names no action is shown as it was made
        name, arguments = core.unfold(name, arguments)
    return Item(
        run_id=entry.run_id,
        kind="call" if entry.kind == "call" else "result",
        text=entry.text,
        call_id=entry.call["id"],
        name=name,
        arguments=arguments if entry.kind == "call" else None,
        is_error=entry.is_error,
    )
