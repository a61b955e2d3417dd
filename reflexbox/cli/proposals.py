"""The words of a commit and of its pull request.

All but our own sentences come from a model, a report or a sandbox. In Markdown they are fenced, so that they can
mention nobody, load no image and give the forge no command.
"""

import re
import textwrap
from dataclasses import dataclass
from typing import Any

from reflexbox.cli.changes import visible

TITLE_LENGTH = 72
PART_LENGTH = 3000
BODY_LENGTH = 60_000
"""GitHub takes 65,536 characters."""


@dataclass
class Proposal:
    title: str
    cause: str = ""
    proof: dict[str, Any] | None = None
    """The JSON of a `models.changes.Proof` of exactly these changes."""
    reported: str = ""
    caveat: str = ""

    def __post_init__(self) -> None:
        title = visible(" ".join(self.title.split()))
        self.title = title if len(title) <= TITLE_LENGTH else title[: TITLE_LENGTH - 1] + "…"

    @property
    def branch(self) -> str:
        return "reflexbox/" + ("-".join(re.findall(r"[a-z0-9]+", self.title.lower())[:7])[:50].strip("-") or "fix")

    def message(self) -> str:
        parts = [self.title, _wrapped(self.cause)]
        if proof := self.proof:
            parts += [_wrapped(f"{proof['verdict']}: {proof['reason']}"), textwrap.indent(proof["command"], "    ")]
        return visible("\n\n".join(filter(None, parts))) + "\n"

    def body(self) -> str:
        rows = [
            *_section("Reported", self.reported),
            *_section("Cause", _wrapped(self.cause, 100)),
            *_section("Take note", _wrapped(self.caveat, 100)),
            *(_proof(self.proof) if self.proof else ["## Proof", "Reflexbox has no proof of exactly these changes."]),
        ]
        kept, room = list[str](), BODY_LENGTH
        for row in rows:
            if (room := room - len(row) - 2) < 0:
                return "\n\n".join([*kept, "The rest is left out, for its length."])
            kept.append(row)
        return "\n\n".join(kept)


def _proof(proof: dict[str, Any]) -> list[str]:
    checks = proof.get("checks") or {}
    suite = checks.get("suite")
    rows = [f"## Proof: {proof['verdict']}", "Reflexbox ran this in fresh sandboxes, without the change and with it:"]
    rows += [_fenced(proof["command"], "sh"), _fenced(_wrapped(proof["reason"], 100))]
    rows += ["The app was running."] if checks.get("with_app") else []
    rows += (
        ["The project's tests ran with:", _fenced(suite["command"], "sh")] if suite else ["No other tests were run."]
    )
    for title, outcome in (("Without the change", proof["before"]), ("With the change", proof["after"])):
        if outcome:
            output = _fenced("\n".join(filter(None, [outcome["output"], outcome.get("app_log")])))
            rows.append(f"<details><summary>{title}</summary>\n\n{output}\n\n</details>")
    if altered := checks.get("altered"):
        rows += [
            "## Altered tests, for you to judge",
            *(_fenced(each["diff"] or each["path"], "diff") for each in altered),
        ]
    if needless := checks.get("needless"):
        rows += ["## Changes that the test does not need", "It also passes with any one of these taken out."]
        rows += [_fenced(f"{place(hunk)}\n{hunk['diff']}", "diff") for hunk in needless]
    return rows


def place(hunk: dict[str, Any]) -> str:
    return f"{hunk['path']}:{hunk['line']}" if hunk["line"] else str(hunk["path"])


def _section(title: str, text: str) -> list[str]:
    return [f"## {title}", _fenced(text)] if text else []


def _fenced(text: str, language: str = "text") -> str:
    """No line starts with a slash, as a command to GitLab does."""
    half = PART_LENGTH // 2
    text = visible(text if len(text) <= PART_LENGTH else f"{text[:half]}\n[…]\n{text[-half:]}").strip("\n")
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{re.sub(r'(?m)^/', ' /', text)}\n{fence}"


def _wrapped(text: str, width: int = TITLE_LENGTH) -> str:
    lines = text.strip().splitlines()
    return "\n".join(textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) for line in lines)
