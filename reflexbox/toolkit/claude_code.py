"""Puts the toolkit's four layers into the user's own Claude Code, and takes them out again."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.folders import claude_folder
from reflexbox.settings import read_text
from reflexbox.toolkit import manifest

HOOK = "reflexbox toolkit hook"
NAME = "reflexbox-toolkit"
BEGIN, END = f"<!-- {NAME} -->", f"<!-- /{NAME} -->"
SECTION = re.compile(rf"(?:\r?\n)?{BEGIN}.*?{END}(?:\r?\n)?".encode(), re.DOTALL)
PURPOSE = "Use before reading or editing JSON, YAML, TOML, INI, HTML or command output from the shell."
MEMORY = f"""---
name: {NAME}
description: Prefer structured shell tools to grep, sed and awk
type: feedback
---

Use jq for JSON, and yq, tomcli or crudini to edit configuration. A hook refuses the text tools there and names the
right one; end a command with `# raw` when the text tool is right. The {NAME} skill has examples.
"""

Edits = dict[Path, bytes]
"""What each file should hold. An empty one is deleted."""


def skill() -> str:
    return f"---\nname: {NAME}\ndescription: {PURPOSE}\n---\n\n# The toolkit\n\n{manifest.guide()}"


def install(project: Path) -> Iterator[str]:
    home = Path(claude_folder())
    memory = home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory"
    command = f"{shlex.quote(sys.executable)} -P -m {HOOK}"
    table = f"## Shell tools\n\nWhere they are installed, prefer these.\n\n{manifest.short_table()}"
    return _apply(
        _with_hook(home / "settings.json", command)
        | _with_section(home / "CLAUDE.md", table)
        | _with_section(memory / "MEMORY.md", f"- [Shell toolkit]({NAME}.md): jq, yq and the like, not grep and sed")
        | {memory / f"{NAME}.md": MEMORY.encode(), home / "skills" / NAME / "SKILL.md": skill().encode()}
    )


def uninstall() -> Iterator[str]:
    home = Path(claude_folder())
    edits = _with_hook(home / "settings.json", None) | _with_section(home / "CLAUDE.md", None)
    for note in home.glob(f"projects/*/memory/{NAME}.md"):
        edits |= _with_section(note.with_name("MEMORY.md"), None) | {note: b""}
    return _apply(edits | {home / "skills" / NAME / "SKILL.md": b""})


def _held(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _with_section(path: Path, text: str | None) -> Edits:
    held = _held(path)
    if b"\0" in held:
        raise Problem(Code.INVALID, f"{path} is not UTF-8, so nothing was changed.")
    newline = "\r\n" if b"\r\n" in held else "\n"
    section = f"\n{BEGIN}\n{text}\n{END}\n".replace("\n", newline).encode() if text else b""
    return {path: SECTION.sub(lambda _: section, held) if SECTION.search(held) else held + section}


def _with_hook(path: Path, command: str | None) -> Edits:
    try:
        text = read_text(path).strip() if path.exists() else ""
        before, settings = json.loads(text or "{}"), json.loads(text or "{}")
        hooks = settings.setdefault("hooks", {})
        groups = hooks["PreToolUse"] = [kept for group in hooks.get("PreToolUse", []) for kept in _others(group)]
    except (ValueError, AttributeError, TypeError) as error:
        raise Problem(Code.INVALID, f"{path} does not parse as settings ({error}), so nothing was changed.") from None
    if command:
        groups.append({"matcher": "Bash", "hooks": [{"type": "command", "command": command}]})
    elif HOOK not in text:
        return {}
    if not groups:
        del hooks["PreToolUse"]
    if not hooks:
        del settings["hooks"]
    return {} if settings == before else {path: json.dumps(settings, indent=2, ensure_ascii=False).encode() + b"\n"}


def _others(group: dict[str, Any]) -> list[dict[str, Any]]:
    """The group without our hook, unless that was all it had."""
    hooks = group.get("hooks", [])
    kept = [hook for hook in hooks if not hook.get("command", "").endswith(HOOK)]
    return [group] if kept == hooks else [group | {"hooks": kept}] if kept else []


def _apply(edits: Edits) -> Iterator[str]:
    for path, content in edits.items():
        if content == _held(path):
            continue
        backup = path.with_name(f"{path.name}.before-reflexbox")
        if content and path.exists() and NAME not in f"{path.parent.name}/{path.name}" and not backup.exists():
            shutil.copy2(path, backup)
            yield f"Saved {backup}"
        if content or path.is_symlink():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)  # in place, so that a link into a dotfiles folder stays a link
            yield f"Wrote {path}"
        else:
            path.unlink()
            if path.parent.name == NAME:
                with suppress(OSError):
                    path.parent.rmdir()
            yield f"Removed {path}"
