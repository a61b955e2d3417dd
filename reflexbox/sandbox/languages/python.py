from pathlib import Path

from reflexbox.sandbox.languages import Launch, relative, usual_entry

USUAL = ("__main__.py", "main.py", "app.py", "server.py")


def command(entry: Path, cwd: Path, launch: Launch) -> list[str]:
    return ["python3", relative(usual_entry(entry, USUAL) if entry.is_dir() else entry, cwd)]
