"""Threads that come to a breakpoint together are each seen there."""

import pytest

from tests.support.commands import PATIENT
from tests.support.machine import eventually

PYTHON = {
    "main.py": """
        import threading
        gate, seen = threading.Barrier(8), []
        def work(id):
            gate.wait()
            seen.append(id)
            seen.append(-id)
        for id in range(8):
            threading.Thread(target=work, args=[id]).start()
    """
}
GO = {
    "go.mod": "module threads\ngo 1.23\n",
    "main.go": """
        package main
        import ("sync"; "sync/atomic")
        var seen, all = atomic.Int64{}, sync.WaitGroup{}
        func work(id int64) {
            seen.Add(id)
            all.Done()
        }
        func main() {
            all.Add(8)
            for id := range int64(8) { go work(id) }
            all.Wait()
        }
    """,
}
RUST = {
    "Cargo.toml": '[package]\nname = "threads"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/main.rs": """
        use std::sync::{atomic::{AtomicUsize, Ordering}, Barrier};
        static SEEN: AtomicUsize = AtomicUsize::new(0);
        fn work(id: usize, gate: &Barrier) {
            gate.wait();
            SEEN.fetch_add(id, Ordering::SeqCst);
        }
        fn main() {
            let gate = &Barrier::new(8);
            std::thread::scope(|scope| (0..8).for_each(|id| drop(scope.spawn(move || work(id, gate)))));
        }
    """,
}
CASES = {
    "python": (PYTHON, "main.py", []),
    "python 3.8": (PYTHON, "main.py", ["--toolchain", "python@3.8"]),
    "go": (GO, "main.go", []),
    "rust": (RUST, "src/main.rs", []),
}


@pytest.mark.parametrize("case", CASES)
def test_each_hit_is_logged_once_and_a_condition_finds_its_thread(start, case):
    files, file, flags = CASES[case]
    session = start(files, "--debug", *flags, file)
    session.call("wait_for", exit=True, timeout=PATIENT)
    session.call("debug_set_breakpoint", file=file, line=5, log_message="saw {id}.")
    session.call("restart_process", wait=0)
    session.call("wait_for", exit=True, timeout=PATIENT)
    logs = session.text("search_logs", query="saw", context=0)
    assert [logs.count(f"saw {id}.") for id in range(8)] == [1] * 8

    session.call("debug_set_breakpoint", file=file, line=5, condition="id == 4")
    session.call("restart_process", wait=0)
    assert "  id = 4\n" in session.text("wait_for", stop=True, timeout=PATIENT)


def test_a_python_thread_is_stepped_while_others_wait_at_its_breakpoint(start):
    session = start(PYTHON, "--debug", "main.py")
    session.call("debug_set_breakpoint", file="main.py", line=5)
    session.call("restart_process", wait=0)
    session.call("wait_for", stop=True, timeout=PATIENT)
    first = session.call("debug_get_state").data["stop"]["thread"]
    stepped = session.call("debug_step_over", wait=PATIENT).data["stop"]
    assert (stepped["reason"], stepped["thread"]) == ("step", first)
    others = {session.call("debug_resume", wait=PATIENT).data["stop"]["thread"] for _ in range(7)}
    assert len(others - {first}) == 7


FORKS = """
    import contextlib, os, time
    def work(id):
        with contextlib.nullcontext():
            time.sleep(0.2)
        return id
    if work(os.fork()):
        os.wait()
"""


def test_a_step_ends_in_its_own_process_and_a_with_is_hit_once(start):
    session = start({"main.py": FORKS}, "--debug", "main.py")
    session.call("wait_for", exit=True, timeout=PATIENT)
    session.call("debug_set_breakpoint", file="main.py", line=3)
    session.call("restart_process", wait=0)
    state = eventually(lambda: (found := session.call("debug_get_state").data)["waiting"] and found)
    for line in 4, 3, 5:
        stepped = session.call("debug_step_over", wait=PATIENT).data
        assert (stepped["stop"]["pid"], stepped["stop"]["frames"][0]["line"]) == (state["stop"]["pid"], line)
    session.call("debug_set_breakpoint", file="main.py", line=3, log_message="entered")
    session.call("restart_process", wait=0)
    session.call("wait_for", exit=True, timeout=PATIENT)
    assert session.call("debug_list_breakpoints").data["breakpoints"][0]["hits"] == 2


def test_a_process_that_waits_its_turn_at_a_removed_breakpoint_runs_on(start):
    session = start({"main.py": FORKS}, "--debug", "main.py")
    session.call("wait_for", exit=True, timeout=PATIENT)
    session.call("debug_set_breakpoint", file="main.py", line=3)
    session.call("restart_process", wait=0)
    eventually(lambda: session.call("debug_get_state").data["waiting"])
    session.call("debug_remove_breakpoint", breakpointId="bp1")
    assert "exited with code 0" in session.text("debug_resume", wait=PATIENT)
