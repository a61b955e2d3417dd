import json
import os
import signal

from tests.support.machine import eventually
from tests.support.needs import need

COUNTS = {"app.py": "import itertools, time\nfor n in itertools.count():\n    print(n)\n    time.sleep(0.01)"}


def test_an_app_and_its_log_outlive_the_server(new_machine):
    need("docker")
    machine = new_machine()
    session = machine.start(COUNTS, "app.py")
    pid = session.info()["app"]["pid"]
    machine.run("server", "stop", check=True)
    assert machine.run("server", "status").returncode == 1
    machine.run("server", "start", check=True)
    os.kill(json.loads(machine.run("server", "status", "--json").stdout)["pid"], signal.SIGKILL)
    machine.run("server", "start", check=True)

    assert session.call("get_process_state").data["pid"] == pid
    lines = session.lines()
    assert lines == [str(n) for n in range(max(len(lines), 50))]
    eventually(lambda: session.info()["linked"])


def test_reading_a_stopped_session_wakes_the_sandbox_and_not_the_app(start, machine):
    session = start(COUNTS, "--write", "app.py")
    session.printed("3")
    session.call("write_file", path="note", content="kept")
    machine.run("stop", cwd=session.folder, check=True)
    assert session.info()["state"] == "stopped"
    assert session.text("read_file", path="note") == "1\tkept"
    assert session.call("get_process_state").data["reason"] == "was stopped"
    assert session.lines()[:2] == ["0", "1"]


def test_an_idle_session_stops_and_then_the_server_exits(new_machine):
    machine = new_machine(REFLEXBOX_IDLE_MINUTES="0.03")
    machine.start({"app.sh": "true"}, "--runtime", "local", "app.sh")
    eventually(lambda: machine.run("server", "status").returncode == 1)
    assert [session["state"] for session in json.loads(machine.run("ls", "--json").stdout)] == ["stopped"]
