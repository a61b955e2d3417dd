"""What Cargo and Rust print that crowds out a test's or a program's own output."""

import re

RAN = re.compile(r"(?m)^(running \d+ tests?$| +Running )")
WARNING = re.compile(r"(?m)^warning: .*\n *--> .*\n(?:.+\n)*+\n")
LIBRARY_FRAME = re.compile(r"(?m)^ +\d+: .*\n +at /rustc/.*\n")


def quieter(*streams: str) -> list[str]:
    """Less the standard library's frames, and the warnings of a build that was only made in order to run."""
    has_run, kept = any(map(RAN.search, streams)), []
    for text in streams:
        text, count = WARNING.subn("", text) if has_run else (text, 0)
        folded = f"[Compiler warnings left out: {count}. `cargo check --all-targets` has them.]\n" if count else ""
        kept.append(folded + LIBRARY_FRAME.sub("", text))
    return kept
