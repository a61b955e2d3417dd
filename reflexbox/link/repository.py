"""What the user's own git says of a folder. It is only asked to read, and runs nothing that a repository configures."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from reflexbox.ignoring import LEFT_OUT, VERSION_FILES

SETTINGS = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "safe.bareRepository=explicit", "safe.directory=*")
OWN_RULES = [*(f"!{name}" for name in (*VERSION_FILES, "pyvenv.cfg")), *LEFT_OUT]
UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard", *(f"--exclude={rule}" for rule in OWN_RULES))


def start_git(folder: Path, *args: str, may_fetch: bool = False, **streams: Any) -> subprocess.Popen[bytes]:
    """A partial clone that `may_fetch` gets the files it lacks, in the way that it is configured to."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG" in name}
    settings = [word for setting in SETTINGS for word in ("-c", setting)]
    pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    env |= {"EMPTY": ""} | ({} if may_fetch else {"GIT_ALLOW_PROTOCOL": "none"})
    return subprocess.Popen(["git", *settings, *args], cwd=folder, env=env, **pipes | streams)


def ask_git(folder: Path, *args: str) -> str:
    """Empty if there is no answer, as outside a repository."""
    if not (any(os.path.exists(above / ".git") for above in (folder, *folder.parents)) and shutil.which("git")):
        return ""
    with start_git(folder, *args) as git:
        answer = git.communicate()[0]
    return "" if git.returncode else os.fsdecode(answer)


def without_filters(folder: Path) -> list[str]:
    """Options for a command that reads the working files. `-c` would cut a filter's name at an equals sign."""
    names = ask_git(folder, "config", "-z", "--name-only", "--get-regexp", r"^filter\.").split("\0")[:-1]
    return [f"--config-env={name}=EMPTY" for name in names]


def listing(folder: Path) -> dict[str, bool]:
    """Each name that git tracks or would add, and whether it tracks it. A repository inside is one name."""
    rows = ask_git(folder, *UNTRACKED, "--cached", "-t").split("\0")[:-1]
    return {row[2:].removesuffix("/"): row[0] != "?" for row in rows}


def left_out(folder: Path) -> set[str]:
    """The tracked files that a sparse checkout does not put on the disk."""
    return {row[2:] for row in ask_git(folder, "ls-files", "-z", "-t").split("\0") if row[:1] == "S"}


def ignored(folder: Path) -> set[str]:
    """A folder's name ends with a slash, and stands for all that is in it."""
    names = ask_git(folder, *UNTRACKED, "--ignored", "--directory").split("\0")[:-1]
    return {name for name in names if LEFT_OUT.isdisjoint(name.split("/"))}
