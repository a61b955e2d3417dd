from pathlib import Path
from typing import TYPE_CHECKING

from reflexbox.sandbox.languages import Launch, relative, usual_entry

if TYPE_CHECKING:
    from reflexbox.sandbox.debug.adapter import Adapter, Setup

USUAL = ("__main__.py", "main.py", "app.py", "server.py")


def command(entry: Path, cwd: Path, launch: Launch) -> list[str]:
    return ["python3", relative(usual_entry(entry, USUAL) if entry.is_dir() else entry, cwd)]


def debugger(setup: "Setup") -> "Adapter":
    from reflexbox.sandbox.debug.debugpy import adapter

    return adapter(setup)
