import pytest

from reflexbox.images import engine
from tests.support.machine import eventually
from tests.support.needs import need

WAITS = {"app.py": "print('up'); input()"}


def test_the_container_is_locked_down(start):
    session = start(WAITS, "--shell", "app.py")
    status = dict(line.split(":\t") for line in session.sh("cat /proc/self/status").splitlines())
    assert status["Uid"].split()[0] == "1000"
    assert (int(status["CapBnd"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2")
    assert session.sh("ls /sys/class/net | xargs -I{} cat /sys/class/net/{}/flags | grep -c 9$") == "1\n"
    assert session.sh("tail -n +2 /proc/net/route") == ""
    assert "Read-only file system" in session.text("exec_shell", command="touch /var/tmp/x")
    assert "ANTHROPIC" not in session.sh("env; cat /proc/1/environ")

    marker = session.sh("grep -o -m1 'reflexbox-[0-9a-f]\\{12\\}' /proc/self/mountinfo | head -1").strip()
    container = engine.connect().containers.get(marker).attrs
    assert [mount["Type"] for mount in container["Mounts"]] == ["volume"]
    limits = container["HostConfig"]
    assert (limits["Memory"], limits["PidsLimit"]) == (2048 << 20, 512)
    assert limits["NanoCpus"] > 0
    assert not limits["PortBindings"]


@pytest.mark.parametrize("blow", ["pkill python", "pkill -9 -f python", "kill -9 -1"])
def test_the_supervisor_survives_what_agents_type(start, blow):
    session = start(WAITS, "--shell", "app.py")
    session.printed("up")
    session.call("exec_shell", command=f"(sleep 0.1; {blow}) &")
    eventually(lambda: session.info()["app"]["state"] == "exited")
    assert session.exited()["reason"].startswith("was killed by SIG")
    assert session.call("restart_process", wait=0).data["state"] == "running"


def test_orphans_are_reaped(start):
    session = start(WAITS, "--shell", "app.py")
    assert session.sh("(sleep 0.05 &); sleep 0.5; ps -eo stat | grep -c Z || true") == "0\n"


def test_running_out_of_memory_is_named(new_machine):
    need("docker")
    hog = {"app.py": "kept = [b'x' * 2**20 for _ in range(1000)]"}
    app = new_machine(REFLEXBOX_MEMORY_MB="128").start(hog, "app.py").exited()
    assert app["exit_code"] == 137
    assert "out of memory" in app["reason"]
