"""An error from a pool's process reaches its caller with only a text for a stack. The process tells us the rest."""

from collections import deque
from functools import partial

from reflexbox.sandbox.crashes import Json
from reflexbox.sandbox.crashes.tidying import errors_in
from reflexbox.sandbox.probes.channel import Listener, Probe, Probes

KEPT = 30


class Pools:
    def __init__(self, probes: Probes) -> None:
        """Steps in before those who already listen for crashes and failures."""
        self._handed: deque[Json] = deque(maxlen=KEPT)
        probes.listeners["handed"] = lambda _, report: self._handed.appendleft(report)
        for kind in ("crash", "failure"):
            probes.listeners[kind] = partial(self._complete, probes.listeners[kind])

    def _complete(self, listener: Listener, probe: Probe, report: Json) -> None:
        for error in list(errors_in(report["error"])) if self._handed else ():
            if str((cause := error.get("cause") or {}).get("type")).endswith("RemoteTraceback"):
                alike = (each for each in self._handed if _likeness(each, each["error"]) == _likeness(report, error))
                error["cause"] = next((each["error"] for each in alike), cause)
        listener(probe, report)


def _likeness(report: Json, error: Json) -> tuple[object, ...]:
    return report["tree"], error["type"], error["message"]
