"""Python servers as they are deployed: forked, with idle workers and timers, among scripts that they never load."""

import sys

import pytest

from tests.support.diagnoses import places
from tests.support.machine import eventually

FILES = {
    "app.py": """
        import select, threading, time
        from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
        jobs, drained, stopped = threading.Condition(), threading.Event(), False
        def work():
            with jobs:
                while not stopped:
                    jobs.wait()
        def send():
            drained.wait()
        def flush(size):
            if size < 0:
                drained.set()
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                send()
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
    """,
    "admin.py": """
        def reset(drained):
            drained.clear()
            drained.set()
    """,
    "forks.py": """
        import hashlib, os, threading
        if os.fork():
            os.wait()
        else:
            hashlib.pbkdf2_hmac("sha512", b"a", b"b", 3_000_000)
    """,
    "execs.py": """
        import os, subprocess
        if not (pid := os.fork()):
            os.execv("/bin/sleep", ["sleep", "2.5"])
        naps = subprocess.Popen(["sleep", "2.5"], preexec_fn=os.setsid)
        while "sleep" not in os.readlink(f"/proc/{pid}/exe"):
            pass
        naps.kill()
        assert naps.wait() == -9, "its kill was held up until it had ended"
        assert os.waitpid(pid, os.WNOHANG) == (0, 0)
        os.kill(pid, 9)
        assert os.waitpid(pid, 0)[1] == 9
    """,
    "naps.py": """
        import threading, time
        # Its threads are nearly always asleep.
        def job():
            time.sleep(0.002)
            return 1
        def work():
            while True:
                job()
        for _ in range(8):
            threading.Thread(target=work).start()
    """,
    "keys.py": """
        RATES = {f"region {number}": {"vat": number, "note": "n" * 90} for number in range(9)}
        RATES["eu"]
    """,
    "timers.py": """
        import asyncio
        class Client:
            def __init__(self):
                self.room = bytes(5000)
            def push(self, text): pass
            def connect(self):
                self.push("hello")
                self.timer = asyncio.get_running_loop().call_later(300, self.push, "bye")
        async def main():
            while True:
                Client().connect()
                await asyncio.sleep(0.002)
        asyncio.run(main())
    """,
    "pools.py": """
        import multiprocessing
        class Refused(Exception):
            def __init__(self, who, why):
                super().__init__(why)
        def check(name):
            raise Refused(name, "no")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            pool.map(check, "a")
    """,
    "files.py": """
        import os, time
        for number in range(30):
            os.open("files.py", os.O_RDONLY), os.open(f"/tmp/{number}.part", os.O_CREAT)
        time.sleep(60)
    """,
    "lines.py": """
        import socket
        lines, rows = [], []
        def ask(number):
            rows.append(bytes(10_000))
            line = socket.socket()
            lines.append(line)
            if number % 2:
                return
            line.close()
        for number in range(40):
            ask(number)
    """,
    "resets.py": """
        import socket, struct, time
        line = socket.create_connection(("127.0.0.1", 8000))
        line.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
        time.sleep(1)
        line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        line.close()
    """,
    "weak.py": """
        import weakref
        class Frame:
            pass
        class Profile:
            def __init__(self, frame):
                self.rows = bytes(10_000)
                self.origin = frame
        profiles = weakref.WeakKeyDictionary()
        for _ in range(100):
            profiles[frame] = Profile(frame := Frame())
    """,
    "counts.py": """
        SEEN = []
        def note():
            SEEN.append(1)
        for _ in range(300_000):
            note()
    """,
}


@pytest.fixture(scope="module")
def server(start_shared):
    session = start_shared(FILES, "--shell", "app.py")
    session.call("wait_for", port=8000)
    return session


@pytest.mark.parametrize(
    ("command", "timeout"),
    [("curl -s localhost:8000", 1000), ("timeout 1 curl localhost:8000", 30_000), ("curl -m 1 localhost:8000", 30_000)],
)
def test_a_client_that_times_out_is_told_where_the_app_waits(server, command, timeout):
    found = server.call("exec_shell", command=command, timeout=timeout).data["evidence"]
    assert found["finding"].startswith("In the app: Waiting: ") and "at app.py:9" in found["finding"]
    assert "app.py:11" in places(found)[:3] and not any("admin.py" in each for each in places(found))
    [waiting] = (each for each in found["suspects"] if each["line"] == 9)
    assert [(each["name"], each["value"]) for each in waiting["locals"]] == [("drained", "Event(flag=False)")]


def test_a_client_that_resets_its_connection_is_known_for_one(server):
    assert "at app.py:9" in server.call("diagnose", symptom="stuck", command="python resets.py").data["finding"]


def test_a_pools_thread_that_died_is_told_and_its_idle_forks_are_not(server):
    reply = server.call("diagnose", symptom="stuck", command="python pools.py", seconds=2)
    assert places(reply.data) == ["pools.py:8"]
    assert "(_handle_results) failed with TypeError: Refused.__init__() missing 1" in reply.text


def test_the_kill_of_a_fork_that_became_another_program_is_not_held_up(server):
    reply = server.call("diagnose", symptom="fails", command="python execs.py")
    assert "exited with code 0" in reply.text and not reply.data["unseen"]


def test_a_thread_that_moves_on_during_the_look_is_shown_where_it_was(server):
    found = server.call("diagnose", symptom="stuck", command="python naps.py", seconds=1).data
    waiters = server.api.get(f"/sessions/{server.id}/diagnoses/{found['id']}")["waiters"]
    lines = [each["frames"][0]["line"] for each in waiters if each["frames"][0]["function"] == "job"]
    assert lines.count(4) > lines.count(5)


def test_a_missing_key_comes_with_those_that_are_there(server):
    assert "RATES.keys() = ['region 0', 'region 1', " in server.text("exec_shell", command="python keys.py")


def test_descriptors_that_stay_open_are_counted(server):
    finding = server.call("diagnose", symptom="growing", command="python files.py", seconds=3).data["finding"]
    assert finding.startswith("More descriptors are open: ") and "30 of files.py" in finding
    assert "30 of /tmp/*" in finding


def test_sockets_that_stay_open_are_traced_to_their_line_and_to_what_skips_their_close(server):
    found = server.call("diagnose", symptom="growing", command="python lines.py").data
    notes = {each["line"]: each["note"] for each in found["suspects"]}
    assert "socket that it opened is still open, 20 times" in notes[5] and "close it" in notes[8]


def test_a_diagnosis_ends_when_its_caller_leaves(server):
    def is_sleeping():
        return server.call("exec_shell", command="pgrep -xf 'sleep 777'").data["exit_code"] == 0

    with server.machine.spawn("diagnose", server.id, "slow", "--seconds", "600", "--", "sleep", "777") as asking:
        try:
            eventually(is_sleeping)
        finally:
            asking.kill()
    eventually(lambda: not is_sleeping())
    eventually(lambda: server.call("diagnose", symptom="stuck").data["suspects"])


def test_a_timeout_that_has_nothing_to_do_with_the_app_does_not_look_at_it(server):
    assert server.call("exec_shell", command="sleep 5", timeout=500).data["evidence"] is None


def test_a_forks_computing_is_not_taken_for_waiting(machine):
    """In the Python that runs these tests, since 3.13 mends the id of a fork's thread by itself."""
    session = machine.start(FILES, "--shell", "--runtime", "local", "--command", "sleep 3600")
    try:
        reply = session.call("diagnose", symptom="slow", command=f"'{sys.executable}' forks.py")
    finally:
        session.remove()
    [hashing] = (each["note"] for each in reply.data["suspects"] if each["line"] == 5)
    assert "computing" in hashing and "waiting" not in hashing


def test_timers_that_are_never_cancelled_are_traced_to_the_line_that_sets_them(server):
    found = server.call("diagnose", symptom="growing", command="python timers.py", seconds=3).data
    assert places(found)[0] == "timers.py:8" and "timers.py:7" not in places(found)


def test_a_value_that_keeps_its_weak_key_is_named(server):
    first = server.call("diagnose", symptom="growing", command="python weak.py").data["suspects"][0]
    assert first["line"] == 7 and "keeps the weak key" in first["note"]


def test_an_old_list_that_only_gains_old_objects_is_named(server):
    reply = server.call("diagnose", symptom="growing", command="python counts.py")
    assert "kept by `__main__.SEEN`" in reply.data["finding"]
