"""One streamed call to the Messages API, and its failures in a person's words."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import Block, Delta, Usage
from reflexbox.worker.history import guess_tokens

NO_KEY = (
    "The agent needs a key: set ANTHROPIC_API_KEY and run the command again (with compose, put it in .env "
    "and run `docker compose up` again). Claude Code subscribers need none: use Reflexbox over MCP, with "
    "`claude mcp add reflexbox -- reflexbox --mcp`."
)
OVERLOADED = "The Claude API is overloaded. The conversation is saved; ask again in a moment."
SILENCE_SECONDS = 120  # the API sends pings while it thinks, so a longer silence is a dead connection


class WindowFull(Exception):
    """The prompt does not fit in the model's context window."""


@dataclass
class Reply:
    """Filled in as the stream arrives, so that a call that is cancelled can still be paid for."""

    content: list[Block] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    stop_reason: str | None = None
    """None when the stream broke."""
    fault: str = "The Claude API keeps cutting its reply off. The conversation is saved; ask again."

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")

    def take(self, message: Message) -> None:
        blocks = [block.to_dict(mode="json", exclude_none=True) for block in message.content]
        # Thinking goes back exactly as it came, even when empty. Blank text alone is refused as input.
        self.content = [block for block in blocks if block["type"] != "text" or str(block["text"]).strip()]
        self.stop_reason = message.stop_reason
        self.usage = Usage(
            input_tokens=message.usage.input_tokens,
            cache_write_tokens=message.usage.cache_creation_input_tokens or 0,
            cache_read_tokens=message.usage.cache_read_input_tokens or 0,
            # The true count comes only with the last event.
            output_tokens=message.usage.output_tokens if message.stop_reason else guess_tokens(blocks),
        )


class Model:
    def __init__(self, name: str, key: str | None, base_url: str) -> None:
        if not key:
            raise Problem(Code.UNAUTHORIZED, NO_KEY)
        if not (key.isascii() and key.isprintable()):
            raise Problem(Code.UNAUTHORIZED, "ANTHROPIC_API_KEY holds characters that no key has. Copy it again.")
        self.name = name
        timeout = httpx2.Timeout(SILENCE_SECONDS, connect=10)
        try:
            httpx2.URL(base_url)
        except httpx2.InvalidURL as error:
            raise Problem(Code.INVALID, f"ANTHROPIC_BASE_URL is not a URL: {error}") from None
        self.client = anthropic.AsyncAnthropic(api_key=key, base_url=base_url, timeout=timeout, max_retries=3)

    async def stream(self, reply: Reply, show: Callable[[Delta], None], **request: Any) -> None:
        """The SDK retries until a stream opens. One that breaks later leaves `reply` with no stop reason."""
        if "-4-5" not in self.name:  # that generation has no adaptive thinking
            # Current models put what they say between tool calls into thinking, which is hidden by default.
            request["thinking"] = {"type": "adaptive", "display": "summarized"}
        async with contextlib.AsyncExitStack() as stack:
            try:
                stream = await stack.enter_async_context(self.client.messages.stream(model=self.name, **request))
            except anthropic.APIError as error:
                raise self._explain(error) from None
            started = False
            try:
                async for event in stream:
                    started = True
                    if event.type == "text":
                        show(Delta(kind="text", text=event.text))
                    elif event.type == "thinking":
                        show(Delta(kind="thinking", text=event.thinking))
            except anthropic.APIStatusError as error:
                reply.fault = str(self._explain(error))
            except (anthropic.APIConnectionError, httpx2.TransportError, ValueError):
                pass  # ValueError is a tool's arguments that are not JSON; asking again mends that too
            finally:
                if started:
                    reply.take(stream.current_message_snapshot)

    def _explain(self, error: anthropic.APIError) -> Exception:
        if not isinstance(error, anthropic.APIStatusError):
            where = self.client.base_url.netloc.decode()
            hint = "Check the network and ANTHROPIC_BASE_URL."
            return Problem(Code.UNAVAILABLE, f"Cannot reach the Claude API at {where}. {hint}")
        said = " ".join((error.api_message or "no reason given").split())[:300]
        if error.status_code == 413 or "prompt is too long" in said:
            return WindowFull(said)
        if error.status_code == 401:
            return Problem(Code.UNAUTHORIZED, "The Claude API rejected the key. Check ANTHROPIC_API_KEY.")
        if error.status_code == 404:
            hint = "Check REFLEXBOX_MODEL and ANTHROPIC_BASE_URL."
            return Problem(Code.NOT_FOUND, f"The Claude API has no model named {self.name}. {hint}")
        if error.status_code == 529 or error.type == "overloaded_error":
            return Problem(Code.UNAVAILABLE, OVERLOADED)
        return Problem(Code.UNAVAILABLE, f"The Claude API answered {error.type or error.status_code}: {said}")
