"""Part of the changes, a commit on a branch, and a pull request."""

import json

import pytest

from reflexbox.errors import Problem
from reflexbox.files.trees import PLAIN, Content
from reflexbox.link.branches import Edit, Repository
from tests.support.forges import Forge, committed, git
from tests.support.machine import write_files
from tests.support.needs import need
from tests.support.trees import read_tree

POEM = "one\ntwo\nthree\nfour\nfive\nsix\n"
OPTIONS = ("--runtime", "local", "--write", "--shell", "--command", "true")


def pending(session):
    return [file["path"] for file in session.api.get(f"/sessions/{session.id}/changes")["files"]]


def test_only_some_changes_are_applied_or_discarded(machine):
    session = machine.start({"a": "a\n", "b": "b\n", "lib/poem": POEM, "lib/c": "c\n"}, *OPTIONS)
    project = session.folder
    session.sh("echo A > a; echo B > b; echo C > lib/c; mv lib/poem verse; echo new > lib/new")
    write_files(project, {"b": "mine\n"})
    assert "no change to lib/nope" in machine.run("apply", "--only", "nope", cwd=project / "lib").stderr
    assert "not a path in the project" in machine.run("apply", "--only", "../x", cwd=project).stderr
    assert "clash" in machine.run("apply", "--only", "b", cwd=project).stderr

    shown = machine.run("apply", "--only", "c", "--only", "../verse", cwd=project / "lib", check=True).stdout
    assert "Applied: lib/c, lib/poem, verse." in shown
    assert "+A" not in shown
    assert [(project / name).read_text() for name in ("a", "b", "lib/c", "verse")] == ["a\n", "mine\n", "C\n", POEM]
    assert pending(session) == ["a", "b", "lib/new"]

    undo = json.loads(machine.run("discard", "b", "lib/", "--json", cwd=project, check=True).stdout)["undo"]
    assert pending(session) == ["a"]
    machine.run("rollback", "--to", undo, cwd=project, check=True)
    assert pending(session) == ["a", "b", "lib/new"]
    machine.run("discard", "b", cwd=project, check=True)
    machine.run("apply", cwd=project, check=True)
    assert [(project / name).read_text() for name in ("a", "b", "lib/new")] == ["A\n", "mine\n", "new\n"]


def test_a_branch_holds_just_the_fix_and_nothing_else_moves(machine):
    files = {".gitattributes": "*.bat text eol=crlf\n", "app/poem": POEM, "app/run.bat": b"a\r\nb\r\n", "app/old": "x"}
    top = committed(machine.project(files))
    write_files(top, {"app/poem": POEM.replace("one", "mine"), "app/staged": "1\n"})
    git(top, "add", "app/staged")
    session = machine.start(top / "app", "--root", ".", *OPTIONS)
    session.sh("sed -i s/six/SIX/ poem; sed -i s/b/c/ run.bat; rm old; echo x > '*é'; chmod +x '*é'; ln -s poem link")
    before = (
        read_tree(top / "app"),
        (top / ".git/index").read_bytes(),
        git(top, "rev-parse", "HEAD", "--abbrev-ref", "HEAD"),
    )

    done = machine.run("apply", session.id, "--branch", "mend", "-m", "Shout\n\nIt was quiet.", check=True)
    assert "uncommitted edits, which the branch lacks: poem, staged." in done.stderr
    after = (
        read_tree(top / "app"),
        (top / ".git/index").read_bytes(),
        git(top, "rev-parse", "HEAD", "--abbrev-ref", "HEAD"),
    )
    assert after == before
    assert (
        git(top, "log", "--format=%an %ce %B", "trunk..mend") == "Test User user@example.com Shout\n\nIt was quiet.\n\n"
    )
    assert git(top, "show", "mend:app/poem", "mend:app/run.bat") == POEM.replace("six", "SIX") + "a\nc\n"
    listed = [
        row.split(" ")[0] + row.partition("\t")[2] for row in git(top, "ls-tree", "-z", "mend:app").split("\0")[:-1]
    ]
    assert listed == ["100755*é", "120000link", "100644poem", "100644run.bat"]

    session.sh("sed -i s/mine/ours/ poem; echo 2 > staged")
    refused = machine.run("apply", session.id, "--branch", "other")
    assert (refused.returncode, "rest on edits to poem, staged" in refused.stderr) == (1, True)
    assert "a branch mend already" in machine.run("apply", session.id, "--branch", "mend", "--only", "old").stderr
    assert "does not take '-x y'" in machine.run("apply", session.id, "--branch=-x y").stderr
    assert "has no origin" in machine.run("apply", session.id, "--pr").stderr
    assert git(top, "branch", "--format=%(refname:short)").split() == ["mend", "trunk"]


def test_a_branch_that_lacks_part_of_what_was_proven_has_no_proof(machine):
    top = committed(machine.project({"word": "old\n"}))
    session = machine.start(top, *OPTIONS)
    session.sh("echo new > word; echo 'grep new word' > check")
    assert session.call("prove_fix", command="sh check", keep="check").data["verdict"] == "PROVEN"
    machine.run("apply", session.id, "--only", "word", cwd=top, check=True)
    done = machine.run("apply", session.id, "--branch", "half", check=True)
    assert "The proof ran on some of them" in done.stderr
    assert "PROVEN" not in git(top, "log", "half")


def test_a_repository_that_lacks_a_file_says_so(tmp_path):
    top = committed(write_files(tmp_path, {"poem": POEM}))
    blob = git(top, "rev-parse", "HEAD:poem").strip()
    (top / ".git/objects" / blob[:2] / blob[2:]).unlink()
    old, new = (Content(PLAIN, text.encode()) for text in (POEM + "seven\n", POEM + "eight\n"))
    with pytest.raises(Problem, match="`git cat-file` failed"):
        Repository(top).commit("mend", [Edit("poem", old, new)], "Count on")


@pytest.mark.parametrize("program", ["gh", "glab"])
def test_a_pull_request_carries_its_proof(machine, tmp_path_factory, program):
    need(program)
    project = committed(machine.project({"answer": "41\n"}))
    with Forge(program, tmp_path_factory.mktemp("forge")) as forge:
        forge.host(project)
        session = machine.start(project, *OPTIONS)
        session.sh("echo 42 > answer")
        session.call("prove_fix", command="grep -q 42 answer || { printf '```\\n/merge\\n@everyone'; exit 1; }")
        machine.run("apply", "--branch", "quiet", cwd=project, env=forge.env, check=True)
        assert (git(forge.bare, "branch").split(), forge.requests) == (["trunk"], [])

        opening = ("apply", "--pr", "--branch", "answer", "-m", "--Count to 42\n\nIt was one short.")
        forge.refusing = True
        refused = machine.run(*opening, cwd=project, env=forge.env)
        assert (refused.returncode, "The commit is on answer, but there is no pull" in refused.stderr) == (3, True)
        forge.refusing = False
        assert machine.run(*opening, cwd=project, env=forge.env, check=True).stdout.endswith(f"{forge.address}\n")
        [request] = forge.requests
        assert (request["head"], request["base"], request["title"]) == ("answer", "trunk", "--Count to 42")
        for part in ("It was one short.", "Proof: PROVEN", "grep -q 42", "````text\n```\n /merge\n@everyone\n````"):
            assert part in request["body"]
        assert git(forge.bare, "show", "answer:answer") == "42\n"

        git(project, "commit", "--allow-empty", "-m", "Private")
        assert "Push yours first" in machine.run("apply", "--pr", cwd=project, env=forge.env).stderr


def test_a_file_outside_a_sparse_checkout_is_not_replaced(machine):
    top = committed(machine.project({"docs/page": "theirs\n", "code/one": ""}))
    git(top, "sparse-checkout", "set", "code")
    session = machine.start(top, *OPTIONS)
    session.call("write_file", path="docs/page", content="new\n")
    assert "outside its sparse checkout" in machine.run("apply", session.id, "--yes").stderr
    assert git(top, "status", "--short") == ""
