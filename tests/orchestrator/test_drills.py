"""The worst that an agent can type, in tightly limited containers: a neighbour goes on, and the session recovers."""

import os
import subprocess

import pytest

from reflexbox.errors import Problem
from tests.support.machine import Machine, eventually
from tests.support.needs import need

LIMITS = {"MEMORY_MB": "192", "CPUS": "0.7", "MAX_PROCESSES": "48", "DISK_MB": "24"}
FILES = {"app.sh": 'echo "up $(cat data/kept)"; while read -r line; do echo "heard $line"; done', "data/kept": "safe"}
# Every process forks for as long as it can, and all end by themselves should nothing stop them.
FORK_BOMB = "perl -e '$end = time + 30; defined fork or select undef, undef, undef, 0.02 while time < $end' &"
WRITER = "for _ in $(seq 200); do head -c 1M /dev/zero; sleep 0.02; done"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    need("docker")
    own = Machine(tmp_path_factory.mktemp("machine"), **{f"REFLEXBOX_{name}": value for name, value in LIMITS.items()})
    yield own
    own.close()


@pytest.fixture(scope="module")
def pair(machine):
    return [machine.start(FILES, "--write", "--shell", "app.sh") for _ in range(2)]


@pytest.fixture
def victim(pair, request):
    """After the drill, the host's files and the neighbour are as they were, and the victim's app runs again."""
    session, neighbour = pair
    yield session
    assert (session.folder / "data/kept").read_text() == "safe"
    answers(neighbour, request.node.name)
    assert neighbour.info()["app"]["starts"] == 1
    session.call("restart_process", wait=0)
    answers(session, request.node.name)
    assert session.sh("cat data/kept; touch ~/file") == "safe"


def answers(session, word):
    session.call("send_input", input=word, wait=0)
    session.printed(f"heard {word}")


@pytest.mark.parametrize("target", ["/sandbox/workspace", "/sandbox/*"])
def test_rm_rf(victim, target):
    victim.call("write_file", path="fix", content=target)
    victim.call("checkpoint")
    victim.call("exec_shell", command=f"cd /; rm -rf {target}; test ! -e /sandbox/workspace")
    assert victim.sh("ls") == ""
    victim.call("rollback")
    assert victim.sh("cat fix") == target


def test_a_fork_bomb(victim, pair):
    victim.call("exec_shell", command=FORK_BOMB)
    answers(pair[1], "during the bomb")

    def refusal():
        try:
            victim.call("exec_shell", command="true")
        except Problem as problem:
            return problem.message

    assert "REFLEXBOX_MAX_PROCESSES" in eventually(refusal, 25)
    assert eventually(lambda: victim.sh("pgrep -c perl || true") == "0\n", 5)


def test_a_memory_hog(victim):
    reply = victim.call("exec_shell", command="""perl -e 'push @kept, "x" x 2**20 for 1..400'""")
    assert "out of memory" in reply.data["reason"]


def test_kill_everything(victim):
    victim.call("exec_shell", command="(sleep 0.1; kill -9 -1) &")
    eventually(lambda: victim.info()["app"]["state"] == "exited")


@pytest.fixture
def freeing(tmp_path):
    """Something else on the machine frees its disk faster than the writer fills it."""
    with (tmp_path / "shrinking").open("w") as file:
        os.posix_fallocate(file.fileno(), 0, 2**30)
    script = "while [ -s shrinking ]; do truncate -s -4M shrinking; sleep 0.04; done"
    with subprocess.Popen(["sh", "-c", script], cwd=tmp_path) as process:
        yield
        process.kill()
    (tmp_path / "shrinking").unlink()


@pytest.mark.parametrize("command", [f"{WRITER} > ~/big", f"exec > ~/big; rm ~/big; {WRITER}"], ids=["file", "deleted"])
def test_a_runaway_writer(victim, command, freeing):
    victim.sh("touch ~/file")
    reply = victim.call("exec_shell", command=command, timeout=60_000)
    assert "disk limit" in reply.data["reason"]
    victim.printed("over its disk limit of 24 MB", "error")
    assert int(victim.sh("sleep 0.5; du -sm ~ | cut -f1")) < 100
    victim.sh("rm -f ~/big")


FULL_LOG = """
import os, pathlib
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.news import News
log = Log(pathlib.Path("/tmp/log"), News())
os.system("cat /dev/zero > /tmp/filler")
for _ in range(1000):
    log.note("x" * 99, "stdout")
print(log.read(None, 1, ["error"])[0][0].lines)
os.remove("/tmp/filler")
log.note("room again", "stdout")
print([line for batch in log.read(None, 2, ["error", "stdout"])[0] for line in batch.lines])
"""


def test_a_log_on_a_full_disk_says_what_it_drops(victim):
    victim.call("write_file", path="full.py", content=FULL_LOG)
    supervisor = "env $(tr '\\0' '\\n' < /proc/1/environ | grep ^PYTHONPATH) $(cut -d '' -f 1 /proc/1/cmdline)"
    during, after = victim.sh(f"{supervisor} full.py; rm -r /tmp/log").splitlines()
    assert "The disk is full" in during
    assert after == "[b'1000 lines were dropped while the disk was full', b'room again']"
