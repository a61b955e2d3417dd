import json
import signal
import socket

import pytest

from tests.support.machine import eventually, write_files
from tests.support.needs import need

SHOWS = """
    import os, sys, worker
    print(sys.argv[1:], os.environ["A"], os.environ["B"], os.environ.get("ANTHROPIC_API_KEY"), worker.WHOSE)
    sys.stdout.buffer.write(b"caf\\xe9\\n")
    sys.exit("no newline")
"""


@pytest.mark.parametrize("runtime", ["docker", "local"])
def test_a_foreground_run_is_the_app_as_if_run_here(machine, runtime):
    if runtime == "docker":
        need("docker")
    files = {"my äpp.py": SHOWS, "worker.py": "WHOSE = 'theirs'", "reflexbox.py": "1/0"}
    project = machine.project(files | {"vars": b'\xef\xbb\xbfexport A="x $y"\r\nB=old\r\n'})
    options = ["--runtime", runtime, "--env-file", "vars", "-e", "B=1=2"]
    done = machine.run(*options, "my äpp.py", "--", "-h", "a 'b'", cwd=project)
    assert done.stdout == """['-h', "a 'b'"] x $y 1=2 None theirs\ncaf\ufffd\n"""
    assert "\nno newline\n" in done.stderr
    assert done.returncode == 1
    assert machine.run("call", "get_process_state", cwd=project).stdout.endswith("exited with code 1.\n")
    assert "\n  path (string): " in machine.run("call", "read_file", "--help", cwd=project).stdout
    manual = machine.run("call", "diagnose", "--help", cwd=project).stdout
    assert '  symptom ("stuck" or "slow" or "growing" or "fails")' in manual and "  seconds (number)" in manual
    assert "has no tool reed_file" in machine.run("call", "reed_file", "--help", cwd=project).stderr


def test_interactive_passes_stdin_to_a_node_app(machine):
    need("docker")
    echo = "console.log(process.execArgv[0]); process.stdin.on('data', (d) => process.stdout.write(d + '!'))"
    project = machine.project({"app.js": echo})
    done = machine.run("-i", "--node-args=--no-warnings", "app.js", cwd=project, input="é")
    assert (done.stdout, done.returncode) == ("--no-warnings\né!\n", 0)


@pytest.mark.parametrize(
    ("files", "args"),
    [
        ({"package.json": '{"scripts": {"start": "node x.js"}}', "x.js": "console.log(process.argv[2])"}, ["."]),
        ({"requirements.txt": "", "main.py": "import sys; print(sys.argv[1])"}, ["."]),
        ({}, ["--command", "true && echo"]),
        ({"reflexbox.toml": b'\xef\xbb\xbfcommand = "echo"\r\n'}, ["."]),
    ],
    ids=["package.json", "main.py", "--command", "reflexbox.toml"],
)
def test_ways_to_say_what_runs(machine, files, args):
    need("docker")
    done = machine.run(*args, "--", "$(it) works", cwd=machine.project(files | {"x": ""}))
    assert (done.stdout, done.returncode) == ("$(it) works\n", 0)


def test_in_the_home_folder_only_the_entry_goes_in(machine):
    write_files(machine.home, {"lone.sh": "ls -A", "diary": "private"})
    done = machine.run("--runtime", "local", "lone.sh")
    assert done.stdout == "lone.sh\n"
    assert "only the entry" in done.stderr


def test_ctrl_c_stops_the_session_and_keeps_its_files(machine):
    project = machine.project({"app.sh": "echo up; sleep 300"})
    with machine.spawn("--runtime", "local", "--json", "app.sh", cwd=project) as running:
        assert running.stdout.readline() == "up\n"
        running.send_signal(signal.SIGINT)
        assert running.wait(60) == 130
        session = json.loads(running.stderr.readline())["id"]
    assert machine.api().get(f"/sessions/{session}")["state"] == "stopped"
    assert machine.run("logs", cwd=project).stdout == "up\n"


@pytest.mark.parametrize(
    ("args", "env", "said"),
    [
        (["gone.py"], {}, "gone.py is neither a file"),
        (["notes.txt"], {}, "Cannot tell how to run notes.txt"),
        (["--wirte", "app.py"], {}, "--write"),
        (["--write"], {}, "Nothing to run"),
        (["-e", "UNSET", "app.py"], {}, "UNSET has no value"),
        (["--env-file", "notes.txt", "app.py"], {}, "notes.txt, line 1"),
        (["--env-file", "wide", "app.py"], {}, "not UTF-8"),
        (["--node-args", "'", "app.py"], {}, "--node-args"),
        (["--include", "../x", "app.py"], {}, "inside the project"),
        (["--root", "greedy"], {}, "cannot set shell"),
        (["app.py"], {"REFLEXBOX_PORT": "many"}, "port"),
        (["app.py"], {"REFLEXBOX_MAX_PROJECT_MB": "1"}, "over the limit of 1 MB"),
        (["logs", "zz"], {}, "No session starts with zz"),
        (["logs"], {}, "This project has no session"),
    ],
)
def test_bad_input_gets_one_line(machine, args, env, said):
    files = {"app.py": "", "notes.txt": "two words", "big": bytes(2**21), "wide": "A=1".encode("utf-16")}
    project = machine.project(files | {"greedy/reflexbox.toml": "shell = true"})
    done = machine.run(*args, cwd=project, env=env)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert said in done.stderr


def test_without_docker_it_says_so_and_only_the_demo_falls_back(new_machine, tmp_path):
    machine = new_machine(DOCKER_HOST=f"unix://{tmp_path}/none")
    done = machine.run("app.py", cwd=machine.project({"app.py": ""}))
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "--runtime local" in done.stderr
    assert machine.run("ls", "--json").stdout == "[]\n"

    demo = machine.run("demo", "--detach", "--json", check=True)
    assert "no isolation" in demo.stderr
    eventually(lambda: "KeyError: 'spring25'" in machine.run("logs", json.loads(demo.stdout)["id"]).stdout)


def test_a_port_in_use(new_machine):
    machine = new_machine()
    with socket.create_server(("127.0.0.1", int(machine.env["REFLEXBOX_PORT"]))):
        done = machine.run("app.py", cwd=machine.project({"app.py": ""}))
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "already in use. Choose another with --port" in done.stderr


def test_a_bare_h_is_help(machine):
    assert "--write" in machine.run("-h", check=True).stdout
