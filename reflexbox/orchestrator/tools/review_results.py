"""How a model hands in the result of a review's step. Our own agent and outside clients use the same tools."""

from typing import Annotated

from sqlalchemy import select

from reflexbox.errors import Code, Problem
from reflexbox.models.reviews import Dimension, Finding, Question, Reproduction, Severity, Stage
from reflexbox.models.runs import Result
from reflexbox.models.sessions import Input, ProjectPath, Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.reviews import investigating
from reflexbox.orchestrator.reviews.record import ReviewRecord
from reflexbox.orchestrator.reviews.reproducer import Reproducer
from reflexbox.orchestrator.reviews.tables import ReviewRow, StepRow
from reflexbox.orchestrator.runs.catalog import hand_in
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.guests import require_grant
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool
from reflexbox.review.ranking import finding_id

MAX_QUESTIONS = 10
MAX_REPRODUCTIONS = 3
DONE = "Your task is done: stop here."
Task = Annotated[Text | None, doc("The task's id, if you were given one.")]
Prose = Annotated[Text, doc("A few sentences.", max_length=4000)]


class Edit(Input):
    path: ProjectPath
    old_string: str
    """The exact text to replace, which must be there once. Empty to write the whole file."""
    new_string: str


def open_step(call: Call, task: str | None, stage: Stage | None = None) -> tuple[ReviewRecord, StepRow]:
    """Our own agent has the step of its run, and no other."""
    query = select(StepRow).join(ReviewRow).join(SessionRow)
    if call.by_agent:
        query = query.where(StepRow.run_id == call.caller.run_id)
    else:
        query = query.where(StepRow.id == task, ReviewRow.agent == "client", call.caller.sees())
    if not (step := call.parts.db.scalar(query)):
        raise Problem(Code.NOT_FOUND, f"There is no task {task}. get_review lists the open ones.")
    if step.state != "running" or step.settled:
        raise Problem(Code.CONFLICT, f"Task {step.id} is not open.")
    if stage not in (None, step.stage):
        raise Problem(Code.INVALID, f"Task {step.id} is handed in with {hand_in(call.parts.catalog, step.stage)}.")
    record = call.parts.reviews.where(ReviewRow.id == step.review_id)[0]
    if not call.by_agent:  # the task may be of another session than the call's
        call.parts.auth.require(call.caller, record.session.row, "control")
        if record.options.shell:
            require_grant(call.parts.auth, call.caller, record.session, "shell")
        if step.stage == "fix":
            require_grant(call.parts.auth, call.caller, record.session, "write")
    return record, step


@tool("control", hands_in="ask")
async def submit_questions(
    call: Call, questions: Annotated[list[Question], doc("May be empty.", max_length=MAX_QUESTIONS)], task: Task = None
) -> Reply:
    """Hand in a review's questions about one file."""
    record, step = open_step(call, task, "ask")
    (first, last), dimensions = step.given["lines"], record.plan.profile.dimensions
    for question in questions:
        if not first <= question.line <= last:
            raise Problem(Code.INVALID, f"Line {question.line} is not in {step.subject}.")
    wanted = [question.model_dump() for question in questions if question.dimension in dimensions]
    record.save(step, result={"questions": wanted}, settled=True)
    return Result(text=f"Stored {len(wanted)} within this review's dimensions. {DONE}", final=True)


@tool("control", hands_in="screen")
async def submit_screening(
    call: Call, keep: Annotated[list[int], doc("The numbers of the questions to investigate.")], task: Task = None
) -> Reply:
    """Hand in which of a file's questions are worth an investigation."""
    record, step = open_step(call, task, "screen")
    count = len(step.given["questions"])
    if not all(1 <= number <= count for number in keep):
        raise Problem(Code.INVALID, f"The questions are numbered from 1 to {count}.")
    record.save(step, result={"keep": keep}, settled=True)
    return Result(text=DONE, final=True)


@tool("control", hands_in="investigate")
async def submit_finding(
    call: Call,
    defect: Annotated[bool, doc("False if you refuted the suspicion.")],
    title: Annotated[Text, doc("What goes wrong, or was suspected to, in one line.", min_length=1, max_length=200)],
    explanation: Prose,
    severity: Annotated[Severity | None, doc("By default, the question's.")] = None,
    dimension: Annotated[Dimension | None, doc("By default, the question's.")] = None,
    file: Annotated[Text | None, doc("By default, the question's.")] = None,
    line: Annotated[int | None, doc("By default, the question's.", ge=1)] = None,
    suggestion: Prose = "",
    command: Annotated[Text | None, doc("The reproduction.", max_length=30_000)] = None,
    expect: Annotated[Text, doc("Text that its failure shows.", max_length=2000)] = "",
    keep: Annotated[list[ProjectPath] | None, doc("Its new files, if you wrote them in a sandbox.")] = None,
    files: Annotated[dict[ProjectPath, Text] | None, doc("Or else their contents, by path.")] = None,
    task: Task = None,
) -> Reply:
    """Hand in the verdict of an investigation. Reflexbox runs the reproduction itself, and says what it saw."""
    record, step = open_step(call, task, "investigate")
    asked = step.given
    file, line = record.session.relative(file or asked["file"]).removeprefix("./"), line or asked["line"]
    lines, reproducer = await record.lines(file), Reproducer(call.parts.forks, record, file)
    if line > len(lines):
        raise Problem(Code.INVALID, f"{file} has {len(lines)} lines.")
    finding = Finding(
        id=finding_id(file, lines, line),
        label="unreproduced" if defect else "refuted",
        reason=(reproducer.obstacle or "No reproduction was given.")
        if defect
        else "The investigation found no defect.",
        severity=severity or asked["severity"],
        dimension=dimension or asked["dimension"],
        title=" ".join(title.split()),
        file=file,
        line=line,
        code=lines[line - 1].strip()[:500],
        explanation=explanation,
        suggestion=suggestion,
        question=asked["text"],
        conversation_id=call.parts.runs.get(step.run_id).conversation_id if step.run_id else None,
    )
    if defect and command and not reproducer.obstacle:
        if not expect.strip():
            raise Problem(Code.INVALID, "A reproduction needs `expect`: text that its failure shows.")
        texts = (await investigating.texts_in(_fork(call, step), keep) if keep else {}) | (files or {})
        await investigating.try_out(
            record, reproducer, finding, Reproduction(command=command, expect=expect, files=texts)
        )
    elif defect and step.result and (earlier := Finding.model_validate(step.result)).reproduction:
        finding.reason = f"Its reproduction did not show it. {earlier.reason}"
    again = bool(finding.outcome) and finding.label != "reproduced" and step.rounds + 1 < MAX_REPRODUCTIONS
    record.save(step, result=finding.model_dump(), rounds=step.rounds + 1, settled=not again)
    advice = "Submit again: with a better reproduction, with none, or as refuted." if again else DONE
    output = finding.outcome.output if finding.outcome else ""
    text = f"{finding.label.upper()}: {finding.reason} {advice}\n{output}".rstrip()
    return Result(text=text, data=finding, final=not again)


async def apply_edits(call: Call, fork: Session, state: str, edits: list[Edit] | None) -> None:
    """A client's edits start from the `state`, and the agent's from the fork as it left it."""
    if not call.by_agent:  # a client cannot see what its last try left behind
        await states.reset(fork, state)
    for edit in edits or []:
        if edit.old_string:
            await fork.wake_and_ask(
                calls.files_edit(path=edit.path, old=edit.old_string, new=edit.new_string, everywhere=False)
            )
        else:
            await fork.wake_and_ask(calls.files_write(path=edit.path, content=edit.new_string))


@tool("control", hands_in="fix")
async def submit_fix(
    call: Call,
    summary: Prose,
    edits: Annotated[list[Edit] | None, doc("The change, unless you made it in a sandbox.")] = None,
    task: Task = None,
) -> Reply:
    """Hand in the fix for a finding. Reflexbox runs its reproduction and the project's tests, and keeps or drops it."""
    record, step = open_step(call, task, "fix")
    fork, fixer = _fork(call, step), call.parts.reviews.fixer(record)
    await apply_edits(call, fork, fixer.order.base, edits)
    fix = await fixer.judge(step, fork, summary)
    again = fix.status == "dropped" and step.rounds + 1 < fixer.order.rounds
    record.save(step, result=fix.model_dump(), rounds=step.rounds + 1, settled=not again)
    verdict = "DROPPED" if fix.status == "dropped" else "KEPT"
    advice = "Mend it and submit again." if again else DONE
    return Result(text=f"{verdict}: {fix.reason}\n{advice}", data=fix, final=not again)


def _fork(call: Call, step: StepRow) -> Session:
    if fork := call.parts.sessions.find(step.fork_id):
        return fork
    raise Problem(Code.INVALID, "This task has no sandbox of its own. Give the contents in `files`.")
