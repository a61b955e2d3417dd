"""What a conversation's stored entries mean to the model. Nothing here does I/O."""

import json
import re
from collections.abc import Iterator
from typing import Any

from reflexbox.models.runs import Block, Entry

CACHE = {"type": "ephemeral"}
SOURCE = re.compile(r'<[\w-]+ source="(.*)">\n')


def text_blocks(*texts: str) -> list[Block]:
    return [{"type": "text", "text": text} for text in texts]


def messages(entries: list[Entry]) -> list[dict[str, Any]]:
    """Each reply is a message, and all that comes between two replies is one message from the user."""
    found: list[dict[str, Any]] = []
    for entry in (entry for entry in entries if entry.content):
        role = "assistant" if entry.kind == "reply" else "user"
        if found and found[-1]["role"] == role == "user":
            found[-1]["content"] += entry.content
        else:
            found.append({"role": role, "content": list(entry.content)})
    return found


def cached(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """With a breakpoint on the user's last block. Not every cloud takes the request's own `cache_control`."""
    content = next(message["content"] for message in reversed(messages) if message["role"] == "user")
    content[-1] = content[-1] | {"cache_control": CACHE}
    return messages


def unsaid(entries: list[Entry], briefing: list[str]) -> list[str]:
    """Without the parts that are just what their source said last."""
    told = (block["text"] for entry in entries if entry.kind in ("question", "summary") for block in entry.content)
    last = {found[1]: text for text in told if (found := SOURCE.match(text))}
    return [text for text in briefing if text not in last.values()]


def open_calls(entries: list[Entry]) -> list[tuple[Block, bool]]:
    """The last reply's calls that have no result yet, each with whether it was started."""
    reached: dict[str, str] = {}
    for entry in reversed(entries):
        if entry.call:
            reached.setdefault(entry.call["id"], entry.kind)
            continue
        calls = [block for block in entry.content if block["type"] == "tool_use"]
        return [(call, call["id"] in reached) for call in calls if reached.get(call["id"]) != "result"]
    return []


def guess_tokens(value: object) -> int:
    """On the high side for prose and code, since caps rest on it."""
    return len(json.dumps(value, ensure_ascii=False).encode()) // 3


def prompt_tokens(prefix: object, entries: list[Entry]) -> int:
    """The size of the next prompt: what the API counted at the last reply, and a guess at what came since."""
    tokens = 0
    for entry in reversed(entries):
        if entry.kind == "reply" and entry.content:
            return tokens + entry.usage.total
        tokens += guess_tokens(entry.content)
    return tokens + guess_tokens(prefix)


def record(entries: list[Entry], limit: int) -> str:
    """The conversation as text of about `limit` characters at most. Its start and its end matter most."""
    text = "\n\n".join(_paragraphs(entries))
    if len(text) <= limit:
        return text
    return f"{text[: limit // 4]}\n\n[The middle is left out.]\n\n{text[-limit * 3 // 4 :]}"


def _paragraphs(entries: list[Entry]) -> Iterator[str]:
    for entry in entries:
        for block in entry.content:
            match block["type"]:
                case "text":
                    yield f"[{entry.kind}] {block['text']}"
                case "tool_use":
                    yield f"[call] {block['name']} {json.dumps(block['input'], ensure_ascii=False)}"
                case "tool_result":
                    yield f"[{'error' if entry.is_error else 'result'}] {block['content']}"
