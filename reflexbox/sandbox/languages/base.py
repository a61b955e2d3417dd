"""Shell scripts, which need no toolchain."""

from pathlib import Path

from reflexbox.sandbox.languages import Launch, relative, usual_entry


def command(entry: Path, cwd: Path, launch: Launch) -> list[str]:
    return ["bash", relative(usual_entry(entry, ("start.sh", "run.sh")) if entry.is_dir() else entry, cwd)]
