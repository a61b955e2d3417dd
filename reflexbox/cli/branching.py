"""--branch and --pr, which `apply` and `fix` share. All of it happens on the user's own machine."""

import base64
from collections.abc import Collection
from pathlib import Path
from typing import Any

import click

from reflexbox.cli.changes import visible
from reflexbox.cli.proposals import Proposal
from reflexbox.cli.starting import say
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Content
from reflexbox.link.branches import Edit, Repository
from reflexbox.link.forges import Forge

branch_option = click.option("--branch", metavar="NAME", help="Commit on this new branch, and leave your files alone.")
pr_option = click.option("--pr", is_flag=True, help="Also push the branch, and open a pull request with gh or glab.")


class Branching:
    def __init__(self, root: Path, branch: str | None, pr: bool) -> None:
        """It refuses at once what it can foresee."""
        self.repository, self._branch = Repository(root), branch
        self.repository.check(branch)
        self._forge = Forge(self.repository) if pr else None

    def deliver(
        self, client: Client, session: str, wanted: dict[str, Any], proposal: Proposal, unrelated: Collection[Path] = ()
    ) -> dict[str, Any]:
        """`wanted` names the edits. The `unrelated` files are no cause for a caveat, committed or not."""
        edits = [_edit(each) for each in client.get(f"/sessions/{session}/changes/edits", **wanted)["files"]]
        name = self._branch or f"{proposal.branch}-{wanted['state'][:7]}"
        pending = {file["path"] for file in client.get(f"/sessions/{session}/changes")["files"]}
        left_out = pending - {edit.path for edit in edits}
        if uncommitted := sorted({*self.repository.uncommitted(unrelated), *left_out}):
            names = ", ".join(uncommitted[:10]) + (" and more" if uncommitted[10:] else "")
            proposal.caveat = (
                f"The changes were made and run beside uncommitted edits, which the branch lacks: {names}."
            )
        if proposal.proof and {*uncommitted} & {*proposal.proof["files"]} - {edit.path for edit in edits}:
            proposal.proof = None
            proposal.caveat += " The proof ran on some of them, so it is left out."
        commit = self.repository.commit(name, edits, proposal.message())
        if proposal.caveat:
            say(visible(proposal.caveat))
        made = {"branch": name, "commit": commit, "files": [edit.path for edit in edits], "uncommitted": uncommitted}
        try:
            return made | {"url": self._forge and self._forge.open(name, proposal.title, proposal.body())}
        except Problem as problem:
            advice = f"The commit is on {name}, but there is no pull request."
            raise Problem(problem.code, visible(f"{advice} {problem.message}")) from None


def propose(
    client: Client,
    session: str,
    changes: dict[str, Any],
    only: list[str] | None,
    proof: dict[str, Any] | None,
    message: str | None,
) -> Proposal:
    """For pending changes. A proof is shown only if it ran on all of them, and on no others."""
    names = [file["path"] for file in changes["files"]]
    chosen = [
        name for name in names if not only or any(path == "." or f"{name}/".startswith(f"{path}/") for path in only)
    ]
    if proof and (proof["stale"] or proof["state"] != changes["state"] or chosen != names):
        proof = None
    title, _, cause = (message or "").strip().partition("\n")
    proposal = Proposal(title or f"Change {', '.join(chosen or only or ())}", cause, proof)
    if proof and not cause:
        proposal.cause = _answer_about(client, session, proof)
    return proposal


def _answer_about(client: Client, session: str, proof: dict[str, Any]) -> str:
    """What the agent said at the end of the run in which it asked for the proof."""
    for conversation in client.get(f"/sessions/{session}/conversations")[:5]:
        for exchange in client.get(f"/conversations/{conversation['id']}")["exchanges"]:
            if (run := exchange["run"])["created_at"] < proof["created_at"] < (run["ended_at"] or 0):
                return str(run["answer"])
    return ""


def _edit(edit: dict[str, Any]) -> Edit:
    if "\ufffd" in edit["path"]:
        raise Problem(Code.INVALID, f"The name of {edit['path']} is not UTF-8. Apply it without a branch.")
    sides = ((edit["old"], edit["original"]), (edit["new"], edit["content"]))
    old, new = (Content(mark.split()[0], base64.b64decode(data)) if mark else None for mark, data in sides)
    return Edit(edit["path"], old, new)


def tell(made: dict[str, Any]) -> str:
    said = f"Committed {made['commit'][:10]} on {made['branch']}: {', '.join(made['files'])}."
    return visible(f"{said}\n{made['url']}" if made["url"] else said)
