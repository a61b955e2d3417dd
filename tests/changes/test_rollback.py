"""Checkpoints and rollback, in a real container."""

from tests.support.machine import eventually, write_files

POEM = "one\ntwo\nthree\nfour\nfive\n"


def changed(session):
    return [file["path"] for file in session.call("get_changes").data["files"]]


def test_rollback_is_undoable_keeps_the_users_edits_and_outlives_the_sandboxs_files(start):
    session = start({"app.py": "", "poem": POEM, "lib/util.py": "x = 1\n"}, "--write", "--shell", "app.py")
    session.call("edit_file", path="poem", old_string="one", new_string="ONE")
    eventually(lambda: session.info()["pending_changes"] == 1)
    assert session.text("checkpoint", name="good") == "Made checkpoint 1 (good)."

    session.sh("echo junk > junk; rm -r lib; sed -i s/three/3/ poem")
    write_files(session.folder, {"poem": POEM.replace("five", "FIVE"), "mine": "new\n"})
    session.call("restart_process", wait=0)
    assert "To undo this, roll back to 2." in session.text("rollback")
    assert session.sh("cat poem mine lib/util.py; test ! -e junk") == "ONE\ntwo\nthree\nfour\nFIVE\nnew\nx = 1\n"
    assert changed(session) == ["poem"]
    session.call("rollback", name="2")
    assert changed(session) == ["junk", "lib/util.py", "poem"]

    for damage in ("rm -rf /sandbox/workspace", "chmod -R 0 lib; rm poem; mkdir -p poem/x", "rm -rf /sandbox/*"):
        session.call("exec_shell", command=damage)
        session.call("rollback", name="good")
        assert session.sh("head -1 poem; cat mine lib/util.py") == "ONE\nnew\nx = 1\n"
    session.call("rollback", name="baseline")
    assert session.text("get_changes") == "No changes."

    session.call("write_file", path="unwanted", content="")
    run = session.api.post(f"/sessions/{session.id}/runs", {"message": "Tidy up"})
    session.api.post(f"/runs/{run['id']}/cancel")
    session.call("apply_changes")
    (session.folder / "unwanted").unlink()
    session.call("restart_process", wait=0)
    assert "(before: Tidy up)" in session.text("rollback")
    assert session.text("get_changes") == "No changes."
