"""A stand-in for the project's repository, from which a build can take its version whichever way it asks git."""

import re
from pathlib import Path

from reflexbox.sandbox.git import plain_env
from reflexbox.sandbox.processes import capture

MAX_DISTANCE = 50_000
PERSON = {f"GIT_{role}_{part}": "reflexbox" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


async def stand_in(root: Path, described: str | None) -> None:
    """The files are committed as many commits after the tag as `git describe --long` said, under the true commit id."""

    async def git(*args: str, stdin: bytes = b"") -> None:
        await capture(["git", *args], cwd=root, env=plain_env() | PERSON, seconds=120, stdin=stdin)

    found = re.fullmatch(r"(?:(.+)-(\d+)-g)?([0-9a-f]{40})", described or "")
    tag, distance, commit = found.groups() if found else (None, None, None)
    earlier = min(int(distance or 0), MAX_DISTANCE)
    await git("init", "--quiet", "--initial-branch=main")
    await git("fast-import", "--quiet", stdin=b"commit refs/heads/main\ncommitter - <-> 0 +0000\ndata 0\n" * earlier)
    await git("add", "--all", "--force")
    await git("commit", "--quiet", "--allow-empty", "--message=The project")
    if commit:  # git reads a replacement without looking for the original
        await git("update-ref", f"refs/replace/{commit}", "HEAD")
        (root / ".git/refs/heads/main").write_text(f"{commit}\n")
    if tag:
        await git("tag", "--annotate", "--message=-", "--", tag, f"HEAD~{earlier}")
