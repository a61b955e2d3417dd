import time

import pytest

from reflexbox.errors import Code, Problem

TREE = """
    import subprocess, time
    stubborn = "trap '' TERM; while :; do sleep 1; done"
    subprocess.Popen(["sh", "-c", f"setsid sh -c \\"{stubborn}\\" &"])
    subprocess.Popen(["sleep", "300"], start_new_session=True, env={"PATH": "/bin"})
    print("up")
    time.sleep(300)
"""


def test_stop_ends_the_whole_tree_and_restart_runs_it_again(start):
    session = start({"app.py": TREE}, "--shell", "app.py")
    session.printed("up")
    assert "is running" in session.text("start_process")
    assert session.call("stop_process").data["reason"] == "was stopped"
    assert session.sh("ps -eo comm | grep -cE '^(sh|sleep|python3)$' || true") == "0\n"
    restarted = session.call("restart_process", wait=0).data
    assert (restarted["state"], restarted["starts"]) == ("running", 2)


def test_a_prompt_shows_and_is_answered(start):
    session = start({"app.py": "print('Hello,', input('Name: '))"}, "app.py")
    while "[stdout, no newline yet] Name: " not in session.text("get_output_logs"):
        assert session.info()["app"]["state"] == "running"
    assert "Hello, Zoë" in session.text("send_input", input="Zoë", wait=30_000)
    with pytest.raises(Problem, match="not running"):
        session.call("send_input", input="again")


def test_run_app_switches_language_and_a_bad_path_leaves_the_app_alone(start):
    files = {"app.py": "input()", "web/index.js": "console.log(process.argv.slice(2)); process.abort()"}
    session = start(files, "app.py")
    for path, code in [("gone.py", Code.NOT_FOUND), ("../x.py", Code.DENIED), ("/etc/passwd", Code.DENIED)]:
        with pytest.raises(Problem) as raised:
            session.call("run_app", path=path)
        assert raised.value.code == code
    assert session.call("get_process_state").data["starts"] == 1
    reply = session.call("run_app", path=str(session.folder / "web"), args=["a b"], wait=30_000)
    assert (reply.data["reason"], reply.data["exit_code"]) == ("was killed by SIGABRT", 134)
    assert session.lines() == ["[ 'a b' ]"]
    assert session.info()["language"] == "node"


def test_grants_hide_and_refuse_tools(start):
    session = start({"app.py": ""}, "app.py")
    listed = {tool["name"] for tool in session.api.get(f"/sessions/{session.id}/tools")}
    assert "read_file" in listed
    assert not listed & {"write_file", "edit_file", "exec_shell"}
    for tool, arguments, flag in [
        ("write_file", {"path": "x", "content": ""}, "--write"),
        ("exec_shell", {"command": "touch x"}, "--shell"),
        ("run_app", {"command": "touch x"}, "--shell"),
    ]:
        with pytest.raises(Problem, match=flag):
            session.call(tool, **arguments)
    assert session.text("list_directory") == "app.py 0"
    session.api.request("PATCH", f"/sessions/{session.id}", json={"grants": ["write"]})
    assert session.text("write_file", path="x", content="é") == "Created x (2 bytes)."


def test_shell_commands(start):
    session = start({"app.py": "", "sub/x": ""}, "--shell", "-e", "GREETING=a b", "app.py")
    assert session.sh("cat <<END\n$GREETING in ${PWD##*/}\nEND", cwd="sub") == "a b in sub\n"
    failed = session.text("exec_shell", command="echo out; echo err >&2; exit 3")
    assert failed == "out\n[stderr]\nerr\n[The command exited with code 3.]"
    assert session.sh("(while :; do echo noise; sleep 0.1; done) >&2 & echo done") == "done\n"

    slow = session.call("exec_shell", command="setsid sleep 301 & echo begun; sleep 301", timeout=500)
    assert (slow.data["exit_code"], slow.text) == (None, "begun\n[The command timed out after 0.5 s.]")
    assert session.sh("pgrep -cf '^sleep 301' || true") == "0\n"

    flood = session.text("exec_shell", command="seq 1000000")
    assert len(flood.encode()) <= 12_000
    assert flood.startswith("1\n2\n")
    assert "1000000\n" in flood
    assert "It printed 6888896 bytes" in flood
    assert 6_888_896 - 12_000 < int(flood.partition("[…")[2].split()[0]) < 6_888_896 - 11_000

    def ahead(command, **arguments):
        """Whether or not a shell has started ahead of it by then, a command must do the same."""
        session.sh("true")
        time.sleep(0.1)
        return session.sh(command, **arguments)

    assert ahead(r"cat; printf '%s|' $? $0 $# ' é\' $LINENO" + "\necho $LINENO") == "0|bash|0| é\\|1|2\n"
    assert ahead("basename $PWD", cwd="sub") == "sub\n"
    assert ahead(f"cat; echo {'x' * 20_000} | wc -c") == "20001\n"
    killer = "until pkill -9 -f ^bash.-c.IFS; do sleep 0.05; done"
    assert session.call("run_app", command=killer, wait=30_000).data["exit_code"] == 0
    assert session.sh("echo $GREETING") == "a b\n"
    session.api.request("PATCH", f"/sessions/{session.id}", json={"env": {"GREETING": "changed"}})
    assert session.sh("echo $GREETING") == "changed\n"
