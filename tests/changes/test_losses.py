"""Each way in which a user's file or a session's work could go missing."""

import itertools
import json
import os
import shutil
import socket
from contextlib import suppress

import docker
import psutil
import pytest

from reflexbox.errors import Problem
from reflexbox.orchestrator.runtimes.docker_storage import docker_name
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.orchestrator.store.tables import SessionRow
from tests.support.fuses import FusedMachine, revived, workspace_of
from tests.support.machine import Session, eventually, write_files
from tests.support.trees import read_tree

POEM = "one\ntwo\nthree\nfour\nfive\n"
MANY = {f"src/{number}": f"{number}\n" for number in range(12)}


@pytest.fixture(scope="module")
def fused(tmp_path_factory):
    own = FusedMachine(tmp_path_factory.mktemp("machine"))
    yield own
    own.close()


def changes(session):
    return {file["path"]: file["status"] for file in session.api.get(f"/sessions/{session.id}/changes")["files"]}


def sync(session):
    return session.api.post(f"/sessions/{session.id}/sync")


def kill_server(machine):
    server = psutil.Process(json.loads((machine.data / "server.json").read_text())["pid"])
    server.kill()
    eventually(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)


def test_a_removed_volume_is_named_and_filled_again(start, machine):
    session = start({"app.py": "", "poem": POEM, "old": "x"}, "--write", "--shell", "app.py")
    session.sh("sed -i s/one/ONE/ poem; rm old")
    machine.run("stop", session.id, check=True)
    with Database(sqlite_url(machine.data)).transaction() as sql:
        docker.from_env().volumes.get(docker_name(sql.get(SessionRow, session.id).sandbox_id)).remove()

    assert session.sh("head -1 poem; ls") == "ONE\napp.py\npoem\n"
    session.printed("files were lost")
    assert "files were lost" in session.text("get_changes")
    assert "brought back from the vault" in machine.run("apply", session.id, check=True).stderr
    assert sorted(read_tree(session.folder)) == ["app.py", "poem"]
    assert session.text("get_changes") == "No changes."


def test_an_older_copy_of_the_volume_reverts_nothing_and_keeps_new_work(fused, tmp_path):
    session = fused.local({"poem": POEM, "other": "x"})
    volume = workspace_of(session).parent
    fused.run("stop", session.id, check=True)
    shutil.copytree(volume, tmp_path / "older")
    write_files(session.folder, {"poem": POEM.upper(), "mine": "new"})
    sync(session := revived(session))
    fused.run("stop", session.id, check=True)
    shutil.rmtree(volume)
    write_files((tmp_path / "older").rename(volume), {"workspace/other": "never seen"})
    assert changes(session) == {"other": "modified"}
    assert session.sh("cat poem mine") == f"{POEM.upper()}new"


def test_a_move_to_an_ignored_place_is_no_deletion(fused):
    files = {".gitignore": "lib/\n", "helpers/a.py": "a = 1\n", "helpers/b.py": "b = 1\n", "gone": "x"}
    session = fused.local(files)
    session.sh("mv helpers lib; echo 'b = 2' > lib/b.py; rm gone")
    assert "helpers/a.py -> lib/a.py, helpers/b.py -> lib/b.py" in fused.run("apply", session.id, check=True).stderr
    assert sorted(read_tree(session.folder)) == [".gitignore", "helpers/a.py", "helpers/b.py"]
    assert "never applied" in fused.run("rm", session.id).stderr

    write_files(session.folder, {"helpers/a.py": "a = 3\n"})
    assert sync(session)["conflicts"] == ["helpers/a.py"]
    write_files(session.folder, {"helpers/a.py": "a = 1\n"})
    assert "reflexbox restore" in fused.run("rm", "--force", session.id, check=True).stderr
    session = Session(fused, json.loads(fused.run("restore", "--json", session.id, check=True).stdout), session.folder)
    session.sh("rm .gitignore")
    fused.run("apply", session.id, check=True)
    assert {name: file.data for name, file in read_tree(session.folder).items()} == {
        "lib/a.py": b"a = 1\n",
        "lib/b.py": b"b = 2\n",
    }


def test_a_file_that_is_renamed_and_edited_into_an_ignored_place_is_no_deletion(fused):
    session = fused.local({".gitignore": "out/\n", "poem": POEM * 2, "other": "something else\n"})
    session.sh("mkdir out; sed 's/three/3/' poem > out/verse; echo more >> out/verse; rm poem other")
    found = session.api.get(f"/sessions/{session.id}/changes")
    assert (found["moved"], changes(session)) == ({"poem": "out/verse"}, {"other": "deleted"})
    session.sh("rm out/verse")
    assert changes(session) == {"other": "deleted", "poem": "deleted"}


def test_a_large_file_is_followed_to_its_new_name(fused):
    session = fused.local({"model.bin": (data := os.urandom(1 << 20) * 60)})
    session.sh("mkdir models; mv model.bin models/v1.bin")
    assert changes(session) == {"models/v1.bin": "renamed"}
    fused.run("apply", session.id, check=True)
    assert [(name, file.data == data) for name, file in read_tree(session.folder).items()] == [("models/v1.bin", True)]


def test_a_file_that_the_user_starts_to_ignore_is_not_deleted_in_the_sandbox(fused):
    session = fused.local({"local.cfg": "x"})
    write_files(session.folder, {".gitignore": "*.cfg\n"})
    assert sync(session)["changed"] == [".gitignore"]
    assert session.sh("cat local.cfg") == "x"


@pytest.mark.parametrize(("part", "step"), [("link", 15), ("server", 6)])
def test_a_kill_during_an_apply_leaves_all_or_nothing_and_says_which(fused, part, step):
    session = fused.local(MANY)
    session.sh("sed -i s/$/!/ src/*")
    session.sh("printf alike > src/both")
    after, outcomes = read_tree(workspace_of(session)), []
    changes(session)
    fused.run("server", "stop", check=True)  # or a chore that the commands above left would use up the fuse
    session = revived(session)
    (session.folder / "src/both").write_text("alike")  # so that the server has work to do before the link has
    before = read_tree(session.folder)
    for number in itertools.count(1, step):
        with fused.killing(part, number) as killed:
            done = fused.run("apply", session.id)
        if not killed():
            break
        outcomes.append([before, after].index(read_tree(session.folder)))
        assert (done.returncode == 0) == bool(outcomes[-1]), done.stderr
        assert os.listdir(session.folder) == ["src"]
        session = revived(session)
        if outcomes[-1]:
            break
    assert 0 in outcomes
    assert (read_tree(session.folder), changes(session)) == (after, {})


def test_an_undone_apply_is_pending_again_and_its_checkpoint_still_holds_it(fused):
    session = fused.local({"poem": POEM, "gone": "x"})
    before = read_tree(session.folder)
    session.sh("sed -i s/one/ONE/ poem; rm gone; echo new > new")
    wanted = changes(session)
    session.call("checkpoint", name="fix")
    fused.run("apply", session.id, check=True)
    fused.run("stop", session.id, check=True)
    assert fused.run("apply", "--undo", cwd=session.folder, check=True).stdout == "Undone: gone, new, poem.\n"
    assert (read_tree(session.folder), changes(session)) == (before, wanted)
    session.call("rollback", name="baseline")
    session.call("rollback", name="fix")
    assert changes(session) == wanted

    fused.run("apply", session.id, check=True)
    fused.run("rm", session.id, check=True)
    write_files(session.folder, {"poem": "mine"})
    partly = fused.run("apply", "--undo", cwd=session.folder)
    assert (partly.returncode, "left alone: poem" in partly.stderr) == (1, True)
    assert read_tree(session.folder).keys() == before.keys()


def test_the_baseline_outlives_a_server_that_dies_before_it_is_stored(fused):
    session = fused.local({"poem": POEM})
    made = session.api.post("/sessions", {"runtime": "local", "grants": ["shell"], "launch": {"command": "true"}})
    session = Session(fused, {"id": made["id"], "url": ""}, session.folder)
    workspace = workspace_of(session)
    archive = shutil.make_archive(fused.home / "project", "tar", session.folder)
    with fused.killing("server", 6) as killed, open(archive, "rb") as upload:
        with suppress(Problem):
            session.api.request("PUT", f"/sessions/{session.id}/workspace", content=upload.read())
        eventually(killed)
    assert (fused.data / "vaults" / session.id / "upload.tar").exists()
    (workspace / "poem").write_text(POEM.upper())
    assert "+ONE" in fused.run("diff", session.id, check=True).stdout


def test_a_checkpoint_outlives_a_clash_that_the_user_takes_back(fused):
    session = fused.local({"poem": POEM})
    session.sh("sed -i s/two/FIX/ poem")
    session.call("checkpoint", name="fix")
    session.call("rollback", name="baseline")
    write_files(session.folder, {"poem": POEM.replace("two", "mine")})
    session.call("restart_process", wait=0)
    assert "reflexbox diff --checkpoint 1" in session.text("rollback", name="fix")
    assert "+FIX" in fused.run("diff", session.id, "--checkpoint", "fix", check=True).stdout
    write_files(session.folder, {"poem": POEM})
    session.call("restart_process", wait=0)
    session.call("rollback", name="fix")
    assert session.sh("cat poem") == POEM.replace("two", "FIX")


@pytest.mark.parametrize("part", ["reflexbox.sandbox", "server"])
def test_a_kill_during_a_rollback_leaves_all_or_nothing(fused, part):
    session = fused.local(MANY)
    workspace, outcomes = workspace_of(session), []
    session.sh("sed -i s/$/!/ src/*; rm src/3")
    states = [(read_tree(workspace), changes(session)), (read_tree(session.folder), {})]
    for step in itertools.count(2, 5):
        with fused.killing(part, step) as killed, suppress(Problem):
            session.call("rollback", name="baseline")
        if not killed():
            break
        session = revived(session)
        outcomes.append(states.index((read_tree(workspace), changes(session))))
    assert 0 in outcomes
    assert (read_tree(workspace), changes(session)) == states[1]


def test_a_removed_sessions_changes_can_be_restored_until_they_are_purged(fused):
    clean, session = fused.local({"a": ""}), fused.local({"poem": POEM})
    session.sh("echo first > new")
    session.call("checkpoint", name="first")
    (workspace_of(session) / "new").write_text("unseen so far")
    clean.remove(), session.remove()
    listed = fused.run("restore", check=True).stdout
    assert (session.id in listed, clean.id in listed) == (True, False)

    made = Session(fused, json.loads(fused.run("restore", "--json", session.id[:6], check=True).stdout), session.folder)
    assert made.text("get_changes").startswith("added new")
    assert "lost" not in made.text("get_changes")
    fused.run("apply", made.id, check=True)
    assert (session.folder / "new").read_text() == "unseen so far"
    assert "+first" in fused.run("diff", made.id, "--checkpoint", "first", check=True).stdout

    made.sh("touch more")
    made.remove()
    fused.run("restore", "--purge", made.id, check=True)
    assert not {session.id, made.id} & {path.name for path in fused.data.glob("removed/*/*")}


def test_a_server_killed_during_an_upload_leaves_no_session(fused):
    api = fused.local({"a": ""}).api
    made = api.post("/sessions", {"runtime": "local"})["id"]
    with socket.create_connection(("127.0.0.1", int(fused.env["REFLEXBOX_PORT"]))) as upload:
        head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {api.token}\r\nContent-Length: 99999\r\n\r\n"
        upload.sendall(f"PUT /api/v1/sessions/{made}/workspace HTTP/1.1\r\n{head}start".encode())
        eventually(lambda: api.get(f"/sessions/{made}")["state"] == "ready")
        kill_server(fused)
    eventually(lambda: made not in fused.run("ls", "--json", check=True).stdout)


def test_a_moved_project_folder_is_named_and_its_changes_can_follow_it(fused):
    session = fused.local({"poem": POEM})
    session.sh("echo six >> poem")
    session.folder.rename(fused.home / "moved")
    refused = fused.run("apply", session.id)
    assert "is gone. If you moved it" in refused.stderr
    assert "+six" in fused.run("diff", session.id, check=True).stdout
