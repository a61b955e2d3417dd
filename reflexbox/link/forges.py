"""Pushes a branch, and opens its pull request with the user's own `gh` or `glab`."""

import os
import re
import shutil

from reflexbox.errors import Code, Problem
from reflexbox.link.branches import Repository, run


class Forge:
    def __init__(self, repository: Repository) -> None:
        """It refuses at once what would stop a pull request later."""
        self._repository = repository
        tracked = repository.ask("config", f"branch.{repository.branch}.remote")
        self._remote = tracked if tracked not in ("", ".") else "origin"
        if not (url := repository.ask("remote", "get-url", "--", self._remote)):
            raise Problem(Code.INVALID, f"--pr needs a remote, and this repository has no {self._remote}.")
        self._url = re.sub(r"(?<=://)[^/]*@", "", url) if url.startswith("http") else url  # others can read arguments
        self._program = _program_for(self._url)
        if repository.git("rev-list", "-1", repository.head, "--not", f"--remotes={self._remote}"):
            raise Problem(Code.INVALID, f"--pr would publish commits that {self._remote} lacks. Push yours first.")
        upstream = repository.ask("config", f"branch.{repository.branch}.merge").removeprefix("refs/heads/")
        names = [name for name in (repository.branch, upstream) if name]
        self._base = next((name for name in names if self._has(name)), None)
        """With none, the forge takes its default branch."""

    def _has(self, branch: str) -> bool:
        return bool(self._repository.ask("rev-parse", "--verify", f"refs/remotes/{self._remote}/{branch}"))

    def open(self, branch: str, title: str, body: str) -> str:
        """Returns its address."""
        self._repository.git("push", "--", self._remote, f"refs/heads/{branch}:refs/heads/{branch}")
        if self._program == "gh":
            argv = ["pr", "create", f"--head={branch}", "--body-file=-"]
            argv += [f"--base={self._base}"] if self._base else []
        else:
            argv = ["mr", "create", f"--source-branch={branch}", f"--description={body}", "--yes"]
            argv += [f"--target-branch={self._base}"] if self._base else []
        argv += [f"--repo={self._url}", f"--title={title}"]
        said = run(self._repository.top, self._program, *argv, stdin=body.encode(errors="replace"))
        return str([said, *re.findall(r"https?://\S+", said)][-1])


def _program_for(url: str) -> str:
    """By the host's name, or else whichever is installed."""
    host = re.split(r"[/:]", url.rpartition("://")[2].rpartition("@")[2])[0].lower()
    is_gitlab = "gitlab" in host or (host and host in os.environ.get("GITLAB_HOST", ""))
    wanted = ["glab"] if is_gitlab else ["gh"] if "github" in host else ["gh", "glab"]
    if found := next(filter(shutil.which, wanted), None):
        return found
    raise Problem(Code.INVALID, f"--pr needs {' or '.join(wanted)}. Install it and sign in, or use --branch alone.")
