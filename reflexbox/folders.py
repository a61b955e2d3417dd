"""Where Reflexbox and Claude Code keep their files. The hook needs these, so they cost no import."""

import os


def data_folder() -> str:
    usual = os.path.join(os.environ.get("XDG_DATA_HOME") or "~/.local/share", "reflexbox")
    return os.path.abspath(os.path.expanduser(os.environ.get("REFLEXBOX_DATA_DIR") or usual))


def claude_folder() -> str:
    return os.path.expanduser(os.environ.get("CLAUDE_HOME") or os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
