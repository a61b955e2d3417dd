"""Git as a reader of ignore files, blind to the user's configuration and to any repository in the workspace."""

import os
import tempfile
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.processes import capture


def plain_env() -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}


async def ignored(root: Path, names: list[str]) -> set[str]:
    """Those of the names that the `.gitignore` files under `root` rule out."""
    with tempfile.TemporaryDirectory() as folder:
        for needed in ("objects", "refs"):
            Path(folder, needed).mkdir()
        Path(folder, "HEAD").write_text("ref: refs/heads/main")
        argv = ["git", "check-ignore", "--no-index", "--stdin", "-z"]
        env = plain_env() | {"GIT_DIR": folder, "GIT_WORK_TREE": str(root)}
        asked = b"".join(b"./%s\0" % os.fsencode(name) for name in names)  # or a leading colon would be magic
        status, out, err = await capture(argv, cwd=root, env=env, seconds=120, stdin=asked)
    if status not in (0, 1):
        raise Problem(Code.INTERNAL, f"git check-ignore failed: {err.decode(errors='replace').strip()}")
    return {os.fsdecode(name).removeprefix("./") for name in out.split(b"\0")[:-1]}
