"""Library mode: publish an app's state to Reflexbox, give its agent tools, and ask it questions."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from reflexbox_sdk import capture, loops
from reflexbox_sdk.link import Ready, ReflexboxError, link
from reflexbox_sdk.plain import plain, text_of
from reflexbox_sdk.tools import Tool, offer, tool

__all__ = ["Ready", "ReflexboxError", "Reflexive", "Tool", "make_reflexive", "tool"]

MAX_QUESTION = 50_000
MAX_INTRODUCTION = 200_000


class Reflexive:
    """Safe to use from any thread."""

    def set_state(self, key: str, value: object) -> None:
        """Publish a value to the agent."""
        link.set_state(str(key), value)

    def get_state(self, key: str | None = None) -> Any:
        """One value, or without a key all of them."""
        return dict(link.state) if key is None else link.state.get(str(key))

    def log(self, type: str, message: object, data: object = None) -> None:
        level, text = str(type), text_of(message)
        link.print("stderr" if level.startswith(("warn", "error", "stderr")) else "stdout", f"[{level}] {text}\n")
        if link.admits("log", level):
            link.record("log", level, text, plain(data))

    def emit(self, event: str, data: object = None) -> None:
        if link.admits("event", "info"):
            link.record("event", "info", str(event), plain(data))

    @contextmanager
    def span(self, name: str) -> Iterator[None]:
        """Record how long a `with` block takes."""
        began = time.perf_counter()
        failure = {}
        try:
            yield
        except Exception as error:
            failure = {"error": plain(error)}
            raise
        finally:
            if link.admits("span", level := "error" if failure else "info"):
                link.record("span", level, str(name), {"ms": (time.perf_counter() - began) * 1000, **failure})

    async def chat(self, message: str) -> str:
        """Ask the agent. Raises `ReflexboxError` when there is no answer to be had."""
        import asyncio

        loops.notice()
        return str(await asyncio.wrap_future(link.ask(_question(message))))

    def chat_sync(self, message: str) -> str:
        """`chat` for code with no event loop."""
        with loops.blocking():
            return str(link.ask(_question(message)).result())


def _question(message: object) -> dict[str, object]:
    if not isinstance(message, str) or not message.strip() or len(message) > MAX_QUESTION:
        raise ReflexboxError(f"chat() takes a text of 1 to {MAX_QUESTION} characters.")
    return {"kind": "chat", "message": message}


def make_reflexive(
    *,
    title: str | None = None,
    web_ui: bool = False,
    port: int | None = None,
    tools: Iterable[Tool] = (),
    system_prompt: str | None = None,
    on_ready: Callable[[Ready], object] | None = None,
) -> Reflexive:
    """Join the sandbox's session or, outside one, attach to a server as a session called `title`. Returns at once.

    `web_ui` prints a link to the dashboard. `port` is for the local server, if none runs and one has to be started.
    `on_ready` is called once, on a thread of its own, when the app has reached its session.
    """
    import logging

    facts = {"system_prompt": system_prompt, "tools": offer(tools)}
    if len(json.dumps(facts)) > MAX_INTRODUCTION:
        raise ReflexboxError(f"The tools and system_prompt may take {MAX_INTRODUCTION} characters in all.")
    link.introduce(**{name: fact for name, fact in facts.items() if fact})
    loops.notice()
    capture.levels(logging)
    if not link.started and "REFLEXBOX_PROBE" not in os.environ:
        from reflexbox_sdk.attach import Attacher

        capture.output()
        link.dial = Attacher(title or os.path.basename(sys.argv[0]) or "python", port, web_ui).dial
    if on_ready:
        link.when_ready(on_ready)
    link.start()
    return Reflexive()
