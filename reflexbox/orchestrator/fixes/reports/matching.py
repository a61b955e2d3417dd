"""Whether a failure is the one that a report tells of."""

import re

from reflexbox.models.fixes import Report
from reflexbox.orchestrator.fixes.reports.placing import chain_of

VAGUE = {"", "Error", "Exception", "AssertionError", "panic", "fatal error", "errorString", "wrapError"}
MESSAGE_WORDS = 6


def mismatch(report: Report, output: str) -> str | None:
    """Any one sign will do, since a test's data are not the report's. Plain words have no signs to look for."""
    signs: dict[str, str] = {}
    for error in (each for top in report.errors for each in chain_of(top)):
        if (kind := error.type.rpartition(".")[2]) not in VAGUE:
            signs[kind] = re.escape(kind)
        if words := error.message.partition("\n")[0].split()[:MESSAGE_WORDS]:
            steady = (re.sub(r"\d+", r"\\d+", re.escape(word)) for word in words)
            signs[" ".join(words)] = r"\s+".join(steady)
        for frame in [frame for frame in error.frames if not frame.library][:1]:
            name = frame.file.rpartition("/")[2]
            signs[f"{name}:{frame.line}"] = rf'{re.escape(name)}(", line |:line |:){frame.line}\b'
    for test in report.tests:
        name = re.split(r"::| ", re.sub(r"\[.*| \(.*", "", test))[-1] if "test" in test.lower() else test
        signs[name] = re.escape(name)
    if not signs or report.kind == "words" or any(re.search(sign, output) for sign in signs.values()):
        return None
    return f"It fails, but not as the report does: its output shows none of {', '.join(map(repr, [*signs][:8]))}."
