import asyncio
import time

from reflexbox.errors import Code, Problem
from reflexbox.files.edits import Originals
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.calls import guard
from reflexbox.sandbox.diagnosis import routes
from reflexbox.sandbox.diagnosis.evidence import Refusal
from reflexbox.sandbox.diagnosis.examiner import Question
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.log import shown
from reflexbox.wire.channel import Channel

PRINTED_LINES = 12
TRAVEL_SECONDS = 0.25
REPORT_SECONDS = 0.4
"""A server may answer with a 500 before it logs why."""


async def run(
    box: Box,
    channel: Channel,
    symptom: str,
    command: str | None,
    passing: str | None,
    actions: dict[str, str] | None,
    env: dict[str, str],
    seconds: float,
    wait: float,
) -> Json:
    """No `actions`, no guard."""
    for line in filter(None, [command, passing]):
        guard.require(line, actions)
    box.workspace.mend()
    project = Project(box.workspace.root, box.workspace.root, env, box.examiner.originals)
    question = Question(symptom, seconds, project, env, routes.paths_in(command or ""))
    return await box.examiner.diagnose(question, command, passing)


async def of_silence(box: Box, channel: Channel, target: str, env: dict[str, str], seconds: float, wait: float) -> Json:
    """Where the app waits, which has not answered a request."""
    project = Project(box.workspace.root, box.workspace.root, env, box.examiner.originals)
    return await box.examiner.diagnose(Question("stuck", seconds, project, env, (target,)), None, None)


async def note_edits(box: Box, channel: Channel, originals: Originals) -> None:
    box.examiner.originals = originals


async def samples(box: Box, channel: Channel, id: int) -> None:
    try:
        data = box.examiner.samples(id).read_bytes()
    except OSError:
        raise Problem(Code.NOT_FOUND, f"There is no diagnosis {id}. The ten newest are kept.") from None
    await channel.send(data)


async def of_request(
    box: Box, channel: Channel, ago: float, target: str, was_answered: bool, env: dict[str, str]
) -> Json | None:
    """What failed in the last `ago` seconds, in the app or in a server that a command started."""
    asked = time.time()
    # This call took time to arrive, so the request began a little earlier. What was told already is another's.
    # The first call takes longer, to load this module, but the request is no later than the latest connection.
    since = min(asked - ago, max(asked - ago - TRAVEL_SECONDS, box.failures.told_at), box.ports.called_at or asked)
    refusal = Refusal(target, since, Project(box.workspace.root, box.workspace.root, env), was_answered=was_answered)
    while True:
        box.crashes.catch_up()
        reports = box.crashes.with_requests(since)
        if box.failures.latest and box.failures.latest[0] >= since:
            reports.append(box.failures.latest[1])
        if refusal.crash_among(reports) or time.time() > asked + REPORT_SECONDS:
            break
        await asyncio.sleep(0.02)
    box.failures.told_at = time.time()
    batches, _ = box.log.read(None, PRINTED_LINES, ("stdout", "stderr"))
    printed = [shown(line[:200]) for batch in batches if batch.time >= since for line in batch.lines]
    return refusal.told(reports, printed)
