"""The life of a run, as one table."""

from enum import StrEnum

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import RunState as State


class Step(StrEnum):
    DISPATCH = "dispatch"
    CLAIM = "claim"
    CANCEL = "cancel"
    EXPIRE = "expire"  # its worker went silent, or the queue lost it
    ANSWER = "answer"
    CAP = "cap"
    FAIL = "fail"
    STOP = "stop"  # its worker has obeyed a cancel


TRANSITIONS: dict[State, dict[Step, State]] = {
    State.WAITING: {Step.DISPATCH: State.QUEUED, Step.CANCEL: State.CANCELLED},
    State.QUEUED: {Step.CLAIM: State.RUNNING, Step.CANCEL: State.CANCELLED, Step.EXPIRE: State.QUEUED},
    State.RUNNING: {
        Step.ANSWER: State.DONE,
        Step.CAP: State.CAPPED,
        Step.FAIL: State.FAILED,
        Step.CANCEL: State.CANCELLING,
        Step.EXPIRE: State.QUEUED,
    },
    State.CANCELLING: {
        Step.ANSWER: State.DONE,
        Step.CAP: State.CANCELLED,
        Step.FAIL: State.CANCELLED,
        Step.STOP: State.CANCELLED,
        Step.CANCEL: State.CANCELLING,
        Step.EXPIRE: State.CANCELLED,
    },
}

ENDINGS = {
    State.DONE: Step.ANSWER,
    State.CAPPED: Step.CAP,
    State.FAILED: Step.FAIL,
    State.CANCELLED: Step.STOP,
}
"""The step that a worker's outcome stands for."""

WORKING = (State.RUNNING, State.CANCELLING)
LEASED = (State.QUEUED, *WORKING)


def after(state: State, step: Step) -> State:
    try:
        return TRANSITIONS[state][step]
    except KeyError:
        raise Problem(Code.CONFLICT, f"Cannot {step} a run that is {state}.") from None
