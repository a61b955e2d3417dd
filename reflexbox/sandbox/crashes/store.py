"""The session's crashes."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reflexbox.sandbox.box import Box


class Crashes:
    def __init__(self, box: "Box") -> None:
        self._box = box
        self.reports: list[dict[str, Any]] = []
        box.probes.listeners["crash"] = lambda _, report: self.add(report)

    def add(self, report: dict[str, Any]) -> None:
        self.reports = [*self.reports[-49:], report]

    def read_stderr(self, data: bytes) -> None:
        """Go, Rust and .NET report their crashes there."""

    def settle(self) -> None:
        """Take in what the app has reported so far."""
        self._box.probes.drain()
