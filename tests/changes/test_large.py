"""A large project's later sessions and forks start from the upload that the server has kept."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from reflexbox.errors import Problem
from reflexbox.files.folder import SETTLED_SECONDS
from reflexbox.files.tar import pack
from reflexbox.files.trees import PLAIN, Content
from reflexbox.link.uploading import LARGE
from tests.support.machine import Machine, eventually, write_files
from tests.support.needs import need

FILES = {f"part_{n // 50}/{n}.txt": f"{n}\n" for n in range(LARGE + 100)} | {
    "app.py": "",
    "run.sh": "",
    "was-file": "x",
}
LISTING = "(find . -printf '%p %y %l\\n'; find . -type f -perm -u+x) | sort | md5sum"
UNEDITED = "stat -c %.Y part_2/100.txt"
CONTENTS = "find . -type f -print0 | sort -z | xargs -0 md5sum | md5sum"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    need("docker")
    with closing(Machine(tmp_path_factory.mktemp("machine"), REFLEXBOX_WARM_SANDBOXES="1")) as own:
        yield own


@pytest.fixture
def folder(machine):
    made = machine.project(FILES)
    time.sleep(SETTLED_SECONDS)
    return made


def kept(machine):
    return {path.name for path in machine.data.glob("installs/*/*.upload")}


def is_just_like(sh, folder):
    command = f"export LC_ALL=C; {LISTING}; {CONTENTS}"
    return sh(command) == subprocess.check_output(["bash", "-c", command], cwd=folder, text=True)


def ready_spares(machine):
    with closing(sqlite3.connect(machine.data / "reflexbox.db")) as db:
        return db.execute("SELECT count(*) FROM spares WHERE ready").fetchone()[0]


def test_a_second_session_and_its_fork_take_a_spares_files_and_only_the_edits_since(machine, start, folder):
    machine.start(folder, "--shell", "app.py").remove()
    uploads = kept(machine)
    eventually(lambda: ready_spares(machine) == 2)
    (folder / "was-file").unlink()
    shutil.rmtree(folder / "part_1")
    (folder / "run.sh").chmod(0o755)
    (folder / "link").symlink_to("app.py")
    write_files(folder, {"was-file/now": "y", "part_1": "z", "part_0/0.txt": "9\n", os.fsdecode(b"caf\xe9"): ""})
    began = time.time()

    second = start(folder, "--shell", "--write", "app.py")
    assert is_just_like(second.sh, folder)
    assert float(second.sh(UNEDITED)) < began and kept(machine) == uploads
    assert second.call("get_changes").data["files"] == []

    second.sh("echo mine > part_3/150.txt; rm part_3/151.txt")
    eventually(lambda: ready_spares(machine) == 2)
    began = time.time()
    fork = second.api.post(f"/sessions/{second.id}/fork")["id"]
    machine.run("apply", second.id, "--yes", check=True)

    def in_fork(command):
        return second.api.call(fork, "exec_shell", command=command).data["stdout"]

    assert (folder / "part_3/150.txt").read_text() == "mine\n"
    assert is_just_like(in_fork, folder)
    assert float(in_fork(UNEDITED)) < began
    second.api.request("DELETE", f"/sessions/{fork}")


def test_with_no_spare_or_no_kept_upload_or_many_edits_the_files_are_still_right(machine, start, folder):
    before = kept(machine)
    machine.start(folder, "--shell", "app.py").remove()
    [first] = kept(machine) - before
    (folder / "app.py").write_text("# edited")
    assert is_just_like(start(folder, "--shell", "--runtime", "local", "app.py").sh, folder)
    assert kept(machine) - before == {first}

    next(machine.data.glob(f"installs/*/{first}")).unlink()
    assert is_just_like(start(folder, "--shell", "app.py").sh, folder)
    [second] = kept(machine) - before
    write_files(folder, {f"new/{n}": "" for n in range(LARGE // 10)})
    assert is_just_like(start(folder, "--shell", "app.py").sh, folder)
    assert len(newest := kept(machine) - before) == 1 and second not in newest


@pytest.mark.parametrize("body", [b"", b"{}\n", b'["../out"]\n', b"[]\nno archive", b"[" * 100_000], ids=range(5))
def test_bad_edits_are_refused_and_the_session_can_still_be_filled(machine, body):
    machine.run("server", "start", check=True)
    api, name = machine.api(), os.urandom(16).hex()
    first, second = (api.post("/sessions", {"project": "here:/bad", "runtime": "local"})["id"] for _ in range(2))
    whole = b"".join(pack([("a", Content(PLAIN, b"1"))]))
    api.request("PUT", f"/sessions/{first}/workspace", params={"keep_as": name, "prepare": False}, content=whole)
    with pytest.raises(Problem) as refused:
        api.request("PUT", f"/sessions/{second}/workspace/over/{name}", content=body)
    assert refused.value.code == "invalid"
    api.request("PUT", f"/sessions/{second}/workspace/over/{name}", content=b"[]\n" + b"".join(pack([])))
    assert api.call(second, "read_file", path="a").text.endswith("1")
    with pytest.raises(Problem, match="Send the whole project"):
        api.request("PUT", f"/sessions/{second}/workspace/over/{name}", content=b"[]\n" + whole)
    for session in (first, second):
        api.request("DELETE", f"/sessions/{session}")
