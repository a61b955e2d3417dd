"""Masking on the way to and from the built-in agent.

A history never changes once the model has read it. So a tool's reply is masked before the worker gets it, and the
model's own reply before it is stored and sent back, by a worker that takes the stored one for its own.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from reflexbox.errors import Problem
from reflexbox.models.runs import Block, Delta, Entry, Result, ToolUse
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.runs.catalog import Tool
from reflexbox.orchestrator.text.masking import Mask

RunTool = Callable[[str, dict[str, Any]], Awaitable[Reply]]


async def run_tool(run: RunTool, tool: Tool | None, mask: Mask, use: ToolUse) -> Result:
    """A stand-in turns back into its value, except on its way out of the sandbox or into a note."""
    inside = tool and not (tool.open_world or tool.stores_arguments)
    try:
        reply = await run(use.name, mask.restore(use.input) if inside else use.input)
    except Problem as problem:
        problem.message = mask.text(problem.message)
        raise
    return Result(text=mask.text(reply.text), final=isinstance(reply, Result) and reply.final)


def masked(entry: Entry, mask: Mask) -> Entry:
    """Thinking is signed over all that comes before it. So it stays as it is, or goes if any of that had to change."""
    if entry.kind not in ("reply", "summary"):
        return entry
    content, changed = list[Block](), False
    for block in entry.content:
        if not (changed and block["type"] in ("thinking", "redacted_thinking")):
            content.append(block | {key: mask.data(block[key]) for key in ("text", "input") if key in block})
            changed = changed or content[-1] != block
    return entry.model_copy(update={"text": mask.text(entry.text), "content": content})


class Streams:
    """Holds back the end of a reply under way for as long as it may be the start of a value."""

    def __init__(self) -> None:
        self._held: dict[str, Delta] = {}

    def through(self, run_id: str, deltas: list[Delta], mask: Mask, *, ended: bool) -> list[Delta]:
        joined = [held] if (held := self._held.pop(run_id, None)) else []
        for delta in deltas:
            if joined and joined[-1].kind == delta.kind:
                joined[-1].text += delta.text
            elif delta.kind == "discard":
                joined = [delta]
            else:
                joined.append(delta)
        for delta in joined:
            delta.text, rest = (
                mask.so_far(delta.text) if delta is joined[-1] and not ended else (mask.text(delta.text), "")
            )
            if rest:
                self._held[run_id] = Delta(kind=delta.kind, text=rest)
        return [delta for delta in joined if delta.text or delta.kind == "discard"]

    def forget(self, run_id: str) -> None:
        self._held.pop(run_id, None)
