"""A change with each of its hunks taken out in turn."""

import asyncio
import io
import re
from collections.abc import AsyncIterator

from reflexbox.files.trees import Content, Tree, readable
from reflexbox.models.changes import Hunk
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.changes.merging import differing, overlaid
from reflexbox.orchestrator.store.vault import Vault, blob
from reflexbox.orchestrator.text.rendering import clip

HEADER = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
SHOWN_BYTES = 1500


async def each_taken_out(vault: Vault, old: Tree, new: Tree) -> AsyncIterator[tuple[Hunk, Tree]]:
    """A file that is added, deleted or binary is one hunk. One that only adds or drops blank lines is none."""
    for name in differing(old, new):
        headers = []
        if name in old and name in new:
            headers = HEADER.findall(await vault.git("diff", "--unified=0", blob(old[name]), blob(new[name])))
        if not headers:
            yield Hunk(path=readable(name), line=None, diff=""), overlaid(new, old, [name])
            continue
        versions = await asyncio.to_thread(list, vault.contents({"old": old[name], "new": new[name]}))
        were, are = (io.BytesIO(content.data).readlines() for _, content in versions)
        for header in headers:
            gone, come = _span(*header[:2]), _span(*header[2:])
            if not b"".join(were[gone] + are[come]).strip():
                continue
            rows = [sign + line.rstrip() for sign, lines in ((b"-", were[gone]), (b"+", are[come])) for line in lines]
            diff = clip(b"\n".join(rows).decode(errors="replace"), SHOWN_BYTES)
            without = Content(versions[1][1].mode, b"".join(are[: come.start] + were[gone] + are[come.stop :]))
            yield (
                Hunk(path=readable(name), line=come.start + 1, diff=diff),
                new | await states.add(vault, [(name, without)]),
            )


def _span(first: bytes, count: bytes) -> slice:
    """An empty one is given by the line before it."""
    length = int(count or 1)
    start = int(first) - bool(length)
    return slice(start, start + length)
