"""The session's crashes."""

from typing import Any


class Crashes:
    def __init__(self) -> None:
        self.reports: list[dict[str, Any]] = []

    def add(self, report: dict[str, Any]) -> None:
        self.reports = [*self.reports[-49:], report]
