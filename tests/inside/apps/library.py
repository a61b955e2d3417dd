"""Puts each line of its input to chat(), blocking the very loop that its async tool would run on."""

import asyncio
import logging
import sys

from reflexbox_sdk import ReflexboxError, make_reflexive, tool


@tool("add", "Adds two numbers.", {"a": int, "b": int})
async def add(args):
    return {"content": [{"type": "text", "text": str(args["a"] + args["b"])}]}


async def consult(_):
    try:
        return await reflexive.chat("a second opinion")
    except ReflexboxError as error:
        return str(error)


async def main():
    while line := (await asyncio.to_thread(sys.stdin.readline)).strip():
        try:
            print(f"{line} -> {reflexive.chat_sync(line)}", flush=True)
        except ReflexboxError as error:
            print(f"{line} failed: {error}", flush=True)


reflexive = make_reflexive(
    title="Adder",
    system_prompt="Speak like an accountant.",
    web_ui="--web" in sys.argv,
    tools=[add, tool("consult", "Asks again.", {}, consult)],
    on_ready=lambda ready: print(f"ready {ready.session or 'inside'}", flush=True),
)
reflexive.set_state("mood", "précis")
logging.warning("low on ink")
asyncio.run(main())
