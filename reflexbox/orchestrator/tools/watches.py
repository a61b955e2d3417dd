"""Watches, and the app's use of the machine."""

from typing import Annotated, Any

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import RunKind
from reflexbox.models.sessions import Text
from reflexbox.models.tools import Reply
from reflexbox.models.watches import Metric, Watch
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool
from reflexbox.orchestrator.watches import evidence, table

USUAL_USD = 2


async def create(call: Call, *, max_usd: float = USUAL_USD, **terms: Any) -> Watch:
    """A watch spends with nobody looking, so the agent may add one only when a person is asking, and a modest one."""
    runs = call.parts.runs
    if call.caller.run_id:
        if runs.get(call.caller.run_id).kind != RunKind.CHAT:
            raise Problem(Code.DENIED, "Only a run that a person started may add a watch or a breakpoint's prompt.")
        max_usd = min(max_usd, runs.settings.max_run_usd)
    return await table.add(call.parts.db, call.session, user_id=call.caller.user_id, max_usd=max_usd, **terms)


def _row(watch: Watch) -> str:
    use = f"fired {watch.fired} times, ${watch.spent_usd:.2f} of ${watch.max_usd:g}"
    row = f"{watch.id} on {watch.subject} ({use}): {watch.prompt}"
    return f"{row}\n  Stopped: {watch.error}" if watch.error else row


@tool("control", stores_arguments=True, outlasts_run=True)
async def add_watch(
    call: Call,
    prompt: Annotated[Text, doc("What the agent should do when it fires.", min_length=1, max_length=4000)],
    pattern: Annotated[
        Text | None, doc("Text in the app's output. Case is ignored.", min_length=1, max_length=1000)
    ] = None,
    regex: Annotated[bool, doc("Read the pattern as a Perl regular expression.")] = False,
    crash: Annotated[bool, doc("Fire on a crash.")] = False,
    metric: Annotated[Metric | None, doc("Fire when this passes the threshold.")] = None,
    threshold: Annotated[
        float | None, doc("MB for memory, percent of a core for cpu, else a count.", ge=0, allow_inf_nan=False)
    ] = None,
    cooldown: Annotated[float, doc("Seconds after a run before it may fire again.", ge=0, le=86_400)] = 60,
    max_usd: Annotated[float, doc("What all its runs together may spend.", gt=0, le=1000)] = USUAL_USD,
    only_new: Annotated[bool, doc("With `crash`: not on one that has happened before.")] = False,
) -> Reply:
    """Start an agent run whenever the app prints a pattern, crashes, or passes a threshold. Give one of the three."""
    kinds = [kind for kind, given in {"pattern": pattern, "crash": crash, "metric": metric}.items() if given]
    if len(kinds) != 1 or (metric is None) != (threshold is None):
        raise Problem(Code.INVALID, "Give one of: a pattern, crash, or a metric with its threshold.")
    pattern = "new" if crash and only_new else pattern
    terms = {"pattern": pattern, "regex": regex, "metric": metric, "threshold": threshold, "cooldown": cooldown}
    watch = await create(call, kind=kinds[0], prompt=prompt, max_usd=max_usd, **terms)
    return Reply(text=f"Added {_row(watch)}", data=watch)


@tool("view")
async def list_watches(call: Call) -> Reply:
    """The session's watches and breakpoint prompts, with what each has spent."""
    watches = [row.info() for row in table.listed(call.parts.db, call.session)]
    return Reply(text="\n".join(map(_row, watches)) or "No watches.", data={"watches": watches})


@tool("control", outlasts_run=True)
async def remove_watch(call: Call, id: Annotated[Text, doc("From list_watches.")]) -> Reply:
    """Remove a watch. A run that it has started goes on."""
    if not table.remove(call.parts.db, call.session, id=id):
        raise Problem(Code.NOT_FOUND, f"There is no watch {id}. list_watches lists them.")
    return Reply(text=f"Removed {id}.", data={"id": id})


@tool("view")
async def get_metrics(call: Call) -> Reply:
    """The CPU, memory, threads and open files of the app's processes, over the last five minutes that it ran."""
    samples = await call.ask(calls.watches_samples())
    text = evidence.history(samples) or "No samples yet. One is taken every 2 s while the app runs."
    return Reply(text=text, data={"samples": samples})
