"""One streamed call to the Messages API, and its failures in a person's words."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import Block, Delta, ModelAccess, Usage
from reflexbox.worker.history import guess_tokens
from reflexbox.worker.providers import PROVIDERS

SILENCE_SECONDS = 600  # the SDK's own, since a long thought may be silent


class WindowFull(Exception):
    """The prompt does not fit in the model's context window."""


class Unsigned(Problem):
    """The API does not accept the history's thinking, as when what came before some of it has changed."""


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
    def __init__(self, name: str, access: ModelAccess, provider: str = "anthropic") -> None:
        self._provider = PROVIDERS[provider]
        self.name = self._provider.model_id(name)
        timeout = httpx2.Timeout(SILENCE_SECONDS, connect=10)
        try:
            self.client = self._provider.connect(access, timeout=timeout, max_retries=3)
        except (anthropic.AnthropicError, ValueError, ImportError) as error:
            raise self._not_set_up(error) from None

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
            except Exception as error:  # each cloud's library has its own errors for credentials that it cannot get
                if isinstance(self.client, anthropic.AsyncAnthropic):
                    raise
                raise self._not_set_up(error) from None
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

    def _not_set_up(self, error: BaseException) -> Problem:
        return Problem(Code.UNAUTHORIZED, f"{self._provider.title} is not set up: {' '.join(str(error).split())[:400]}")

    def _explain(self, error: anthropic.APIError) -> Exception:
        title, credentials, address = self._provider[:3]
        if not isinstance(error, anthropic.APIStatusError):
            where = f"{title.replace('The ', 'the ')} at {self.client.base_url.netloc.decode()}"
            return Problem(Code.UNAVAILABLE, f"Cannot reach {where}. Check the network and {address}.")
        said = " ".join((error.api_message or "no reason given").split())[:300]
        if error.status_code == 413 or "prompt is too long" in said:
            return WindowFull(said)
        if error.status_code == 400 and re.search(r"signature.* in .*thinking|thinking.* cannot be modified", said):
            return Unsigned(Code.INVALID, f"{title} answered: {said}")
        if error.status_code == 401:
            return Problem(Code.UNAUTHORIZED, f"{title} rejected the key. Check {credentials}.")
        if error.status_code == 404:
            hint = f"Check REFLEXBOX_MODEL and {address}."
            return Problem(Code.NOT_FOUND, f"{title} has no model named {self.name}. {hint}")
        if error.status_code == 529 or error.type == "overloaded_error":
            advice = "The conversation is saved; ask again in a moment."
            return Problem(Code.UNAVAILABLE, f"{title} is overloaded. {advice}")
        return Problem(Code.UNAVAILABLE, f"{title} answered {error.type or error.status_code}: {said}")
