"""Forks, and the proofs that run in them."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil

from tests.support.machine import Session, eventually, write_files

APP = {"app.py": "", "maths.py": "def double(x):\n    return x + 2\n"}
REPRO = "import os, maths\nopen('litter', 'w')\nassert maths.double(3) == 6, os.environ['WHY']\n"


def test_a_fix_made_in_the_users_editor_is_proven(start, machine):
    session = start(APP, "--write", "--shell", "-e", "WHY=not doubled", "app.py")
    path = f"/sessions/{session.id}"
    session.call("write_file", path="repro.py", content=REPRO)
    proof = {"command": "python3 repro.py", "keep": ["repro.py"], "expect": "not doubled"}
    assert session.text("prove_fix", **proof | {"keep": ["typo.py"]}).startswith("NOT REPRODUCED")
    assert session.text("prove_fix", **proof).startswith("NOT FIXED")
    other = start(APP, "--write", "--shell", "app.py")
    other.call("write_file", path="notes", content="")
    other.call("prove_fix", command="false")
    assert other.text("apply_changes") == "Applied: notes. The last proof said NOT FIXED, so no fix is proven."

    write_files(session.folder, {"maths.py": APP["maths.py"].replace("+", "*")})
    assert session.text("prove_fix", **proof).startswith("PROVEN")
    proven, *earlier = session.api.get(f"{path}/proofs")
    assert [item["stale"] for item in (proven, *earlier)] == [False, True, True]
    assert "AssertionError: <masked:WHY>" in proven["before"]["output"]
    assert (proven["after"]["exit_code"], proven["files"]) == (0, ["maths.py", "repro.py"])
    with session.api.open("GET", f"{path}/proofs/{proven['id']}/patch") as patch:
        assert b"-    return x + 2\n+    return x * 2\n" in patch.read()

    session.call("checkpoint")
    session.call("write_file", path="maths.py", content="")
    events = session.api.stream("/events", session=session.id, after=0)
    next(e for e in events if e["kind"] == "proof" and e["data"]["id"] == proven["id"] and e["data"]["stale"])
    session.call("rollback")
    assert not session.api.get(f"{path}/proofs")[0]["stale"]
    write_files(session.folder, {"app.py": "pass"})
    assert session.api.get(f"{path}/proofs")[0]["stale"]

    fork = Session(machine, json.loads(machine.run("fork", session.id, "--json", check=True).stdout), session.folder)
    assert (fork.info()["forked_from"], fork.info()["pending_changes"]) == (session.id, 1)
    machine.run("baseline", session.id, check=True)
    assert session.text("get_changes", since="baseline") == "No changes."
    assert "modified maths.py" in fork.text("get_changes", since="baseline")
    fork.sh("echo $WHY > forked")
    assert fork.text("apply_changes") == "Applied: forked, repro.py."
    assert (session.folder / "forked").read_text() == "not doubled\n"
    session.sh("test ! -e forked -a ! -e litter")
    machine.run("rm", fork.id, check=True)


def test_a_proofs_forks_have_the_dependencies_and_the_tunnels(start, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    (tmp_path / "row").write_text("from the host")
    with server, ThreadPoolExecutor() as pool:
        pool.submit(server.serve_forever, 0.05)
        try:
            address = f"localhost:{server.server_port}"
            options = ("--shell", "--reach", address, "--setup", "echo installed > library")
            session = start({"app.py": "", "answer": "wrong"}, *options, "app.py")
            session.sh("echo right > answer")
            command = f"cat library; curl -s --noproxy '*' {address}/row; grep -q right answer"
            proof = session.call("prove_fix", command=command).data
        finally:
            server.shutdown()
    assert (proof["verdict"], proof["files"]) == ("PROVEN", ["answer"])
    assert proof["before"]["output"] == proof["after"]["output"] == "installed\nfrom the host"


def test_throwaway_forks_are_hidden_and_swept_after_a_crash(new_machine):
    machine = new_machine(REFLEXBOX_RUNTIME="local")
    session = machine.start(APP, "--shell", "app.py")

    def stored():
        with sqlite3.connect(machine.data / "reflexbox.db") as db:
            return db.execute("SELECT id FROM sessions WHERE state = 'ready'").fetchall()

    with ThreadPoolExecutor() as pool:
        pool.submit(session.call, "prove_fix", command="sleep 60")
        eventually(lambda: len(stored()) == 3)
        assert len(session.api.get("/sessions")) == len(session.api.get("/overview")["sessions"]) == 1
        server = psutil.Process(json.loads((machine.data / "server.json").read_text())["pid"])
        server.kill()
    machine.run("server", "start", check=True)
    eventually(lambda: stored() == [(session.id,)] and len(list(machine.data.glob("sandboxes/*/*/workspace"))) == 1)
    assert [vault.name for vault in (machine.data / "vaults").iterdir()] == [session.id]
