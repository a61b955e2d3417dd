"""The agent loop. It decides each step from the stored entries alone, so any worker can take over."""

import asyncio
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import CANCELLED, Assignment, Block, Delta, Entry, Outcome, Result, RunState, as_data
from reflexbox.worker import history
from reflexbox.worker.lease import Lease
from reflexbox.worker.model import Model, Reply, Unsigned, WindowFull
from reflexbox.worker.prompts import prompt

MAX_OUTPUT_TOKENS = 32_000
MIN_OUTPUT_TOKENS = 1_000
RETRY_SECONDS = (0, 0.5, 2)
FINAL = ("end_turn", "stop_sequence")
KEPT = (*FINAL, "tool_use", "pause_turn")
OVER_QUOTA = (
    "Your model spend of the last 24 hours leaves too little of your quota for another call (REFLEXBOX_DAILY_USD). "
    "Try again later, or ask an administrator."
)


class Stopped(Exception):
    """The run ends without an answer."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def capped(cap: str) -> Outcome:
    return Outcome(state=RunState.CAPPED, error=f"The run stopped at its cap of {cap}. Ask again to go on.")


class Agent:
    def __init__(self, job: Assignment, lease: Lease, model: Model) -> None:
        self.job, self.run, self.lease, self.model = job, job.run, lease, model
        self.entries = job.entries
        self.request = history.text_blocks(*job.context, job.run.question)
        self.turns, self.spent = job.run.turns, job.run.cost_usd

    async def answer(self) -> str:
        if not self.job.asked:
            self.close_calls()
            news = history.unsaid(self.entries, self.job.context)
            self.save("question", content=history.text_blocks(*news, self.run.question))
        if self.job.inherited:
            await self.summarise(self.job.inherited + self.entries)
        while True:
            for call, started in history.open_calls(self.entries):
                if started:
                    self.save_result(call, prompt("outcome_unknown"), is_error=True)
                else:
                    await self.use_tool(call)
            last = self.entries[-1]
            if last.kind == "reply" and last.stop_reason in FINAL:
                return last.text
            if ending := next((each for each in self.entries if each.final and each.run_id == self.run.id), None):
                return ending.text
            try:
                await self.take_turn()
            except WindowFull:
                if not self.can_shrink():
                    raise Problem(Code.TOO_LARGE, "The question does not fit in the model's window.") from None
                await self.summarise(self.entries)
            except Unsigned:  # asking again could never work, and a summary holds no thinking
                if not self.can_shrink():
                    raise
                await self.summarise(self.entries)

    async def take_turn(self) -> None:
        tokens = history.prompt_tokens([self.job.system, self.job.tools], self.entries)
        if tokens > self.job.window_tokens and self.can_shrink():
            raise WindowFull
        reply = await self.call_model(
            tokens,
            # One breakpoint serves every conversation with these tools; the other follows the newest message.
            system=[{"type": "text", "text": self.job.system, "cache_control": history.CACHE}],
            tools=self.job.tools,
            messages=history.cached(history.messages(self.entries)),
        )
        if reply.stop_reason in KEPT:
            self.pay("reply", reply, content=reply.content, text=reply.text)
        elif reply.stop_reason == "max_tokens":  # its last call may look whole and lack an argument
            self.discard(reply)
            self.save("note", content=history.text_blocks(prompt("cut_short")))
        elif reply.stop_reason == "model_context_window_exceeded":
            self.discard(reply)
            raise WindowFull
        else:
            raise self.reject(reply)

    async def call_model(self, tokens: int, *, quiet: bool = False, **request: Any) -> Reply:
        """A reply that ran to its end. Those that broke off are paid for and asked for again."""
        show = (lambda _: None) if quiet else self.lease.show
        for pause in RETRY_SECONDS:
            await asyncio.sleep(pause)
            reply, max_tokens = Reply(), self.allowance(tokens)
            try:
                await self.model.stream(reply, show, max_tokens=max_tokens, **request)
            except asyncio.CancelledError:
                self.discard(reply)
                raise
            if reply.stop_reason:
                return reply
            self.discard(reply)
        raise Problem(Code.UNAVAILABLE, reply.fault)

    def allowance(self, tokens: int) -> int:
        """How long a reply the caps still allow, even if the cache has gone cold."""
        self.check_cancel()
        caps, price = self.run.caps, self.job.price
        if self.turns >= caps.turns:
            raise Stopped(capped(f"{caps.turns} turns"))

        def affordable(usd: float) -> int:
            return int((usd * 1e6 - tokens * max(price.input, price.cache_write)) / price.output)

        if (own := affordable(caps.usd - self.spent)) < MIN_OUTPUT_TOKENS:
            raise Stopped(capped(f"${caps.usd:g}"))
        if (daily := own if self.lease.usd_left is None else affordable(self.lease.usd_left)) < MIN_OUTPUT_TOKENS:
            raise Problem(Code.DENIED, OVER_QUOTA)
        return min(MAX_OUTPUT_TOKENS, own, daily)

    def check_cancel(self) -> None:
        if self.lease.cancelled:
            raise Stopped(CANCELLED)

    async def use_tool(self, call: Block) -> None:
        self.check_cancel()
        self.save("call", call=call)  # stored first, so that whoever takes over never runs it twice
        try:
            result, is_error = await self.lease.use_tool(call), False
        except Problem as problem:
            unsure = problem.code in (Code.UNAVAILABLE, Code.TIMEOUT, Code.INTERNAL)
            result, is_error = Result(text=f"{problem}\n{prompt('outcome_unknown')}" if unsure else str(problem)), True
        self.save_result(call, result.text, is_error=is_error, sent=as_data("tool", result.text), final=result.final)

    def close_calls(self) -> None:
        """Answer the calls of a run that is over: the API takes no history that leaves one open."""
        for call, started in history.open_calls(self.entries):
            self.save_result(call, prompt("outcome_unknown" if started else "not_run"), is_error=True)

    def can_shrink(self) -> bool:
        return sum(bool(entry.content) for entry in self.entries) > 1

    async def summarise(self, entries: list[Entry]) -> None:
        """Start afresh from a summary, made from plain text: that is bound to no tools, and can be cut."""
        limit = self.job.window_tokens * 4
        while True:
            record = history.record(entries, limit)
            try:
                reply = await self.call_model(
                    history.guess_tokens(record),
                    quiet=True,
                    system=prompt("summarise"),
                    messages=[{"role": "user", "content": record}],
                )
                break
            except WindowFull:
                limit = len(record) // 2
                if limit < MIN_OUTPUT_TOKENS:
                    raise Problem(Code.TOO_LARGE, "The model's window is too small for a summary.") from None
        if reply.stop_reason not in FINAL or not reply.text:
            raise self.reject(reply)
        opening = history.text_blocks(prompt("continue", summary=reply.text))
        self.pay("summary", reply, content=opening + self.request, text=reply.text)
        self.entries = self.entries[-1:]

    def reject(self, reply: Reply) -> Problem:
        self.discard(reply)
        what = "declined to go on" if reply.stop_reason == "refusal" else f"stopped early ({reply.stop_reason})"
        return Problem(Code.DENIED, f"The model {what}. Start a new conversation, as `reflexbox ask --new` does.")

    def discard(self, reply: Reply) -> None:
        self.lease.show(Delta(kind="discard"))
        self.pay("discarded", reply)

    def pay(self, kind: str, reply: Reply, **fields: Any) -> None:
        self.turns += reply.stop_reason is not None
        self.spent += self.job.price.cost(reply.usage)
        self.save(kind, stop_reason=reply.stop_reason, usage=reply.usage, **fields)

    def save_result(
        self, call: Block, text: str, *, is_error: bool, sent: str | None = None, final: bool = False
    ) -> None:
        block = {
            "type": "tool_result",
            "tool_use_id": call["id"],
            "content": sent or text,
            "is_error": is_error,
        }
        self.save("result", call=call, text=text, is_error=is_error, content=[block], final=final)

    def save(self, kind: str, **fields: Any) -> None:
        entry = Entry.model_validate({"kind": kind, "run_id": self.run.id, **fields})
        self.entries.append(self.lease.report(entry).stored or entry)
