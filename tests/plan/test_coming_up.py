"""`reflexbox .` in real sandboxes, with packages from a registry of the test's own."""

import json
import os
import pty
import subprocess

import pytest

from reflexbox.errors import Problem
from reflexbox.images.catalog import LANGUAGES
from tests.support.machine import Machine, Session, free_port
from tests.support.needs import need
from tests.support.registry import Registry

SERVER = """
    import os, sys
    from wsgiref.simple_server import make_server

    def app(environ, start_response):
        start_response("200 OK", [])
        return [open("greeting.txt", "rb").read()]

    make_server("", int(sys.argv[1]), app).serve_forever()
"""
BACKEND = """
import subprocess, zipfile

def build_wheel(folder, *_, **__):
    WORK
    file, info = f"NAME-{version}-py3-none-any.whl", f"NAME-{version}.dist-info"
    with zipfile.ZipFile(f"{folder}/{file}", "w") as wheel:
        for name in files:
            wheel.write(name)
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: NAME\\nVersion: {version}\\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "")
    return file

build_editable = build_wheel
"""
NATIVE = {
    "native.c": """
        #include <Python.h>
        #include <libpq-fe.h>
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "native"};
        PyMODINIT_FUNC PyInit_native(void) { return PQlibVersion() ? PyModule_Create(&module) : NULL; }
    """,
    "Makefile": "FLAGS = $(shell python3-config --includes; pkg-config --cflags --libs libpq)\n"
    "native.so:\n\tcc -shared -fPIC native.c $(FLAGS) -o $@",
}


def package(name, work):
    """One that builds with no other package. `work` sets its `version` and its `files`."""
    system = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"
    project = f"[project]\nname = '{name}'\ndynamic = ['version']\n"
    return {"pyproject.toml": system + project, "backend.py": BACKEND.replace("NAME", name).replace("WORK", work)}


@pytest.fixture(scope="module")
def registry():
    served = Registry()
    for name in ("alpha", "beta", "pytest", "openai"):
        served.add_python(name)
    served.add_releases("dated", {"1": "2023-01-01", "2": "2024-06-01", "3": "2024-06-02"})
    served.add_releases("recent", {"1": "2025-01-01", "2": "2026-01-01"})
    served.add_python("aged", "cp312-none-any")
    served.add_source("broken", package("broken", "raise OSError('no such header')"))
    work = "subprocess.check_call('make'); version, files = '1.0', ['native.so']"
    served.add_source("native", package("native", work) | NATIVE)
    yield served
    served.close()


@pytest.fixture(scope="module")
def machine(tmp_path_factory, registry):
    need("docker")
    own = Machine(tmp_path_factory.mktemp("machine"), REFLEXBOX_PYTHON_INDEX=f"{registry.url}/simple")
    yield own
    own.close()


def attempt(machine, files, *args):
    """How `reflexbox --detach` ended, and the session that it printed."""
    folder = machine.project(files)
    done = machine.run("--detach", "--json", "--shell", *args, cwd=folder)
    return done, Session(machine, json.loads(done.stdout), folder)


def test_a_procfile_prepares_and_starts_and_the_plan_is_printed_first(machine):
    files = {
        "Procfile": "release: python prepare.py\nweb: python site_app.py $PORT",
        "prepare.py": "open('greeting.txt', 'w').write('prepared')",
        "site_app.py": SERVER,
        "Pipfile": "[packages]\nalpha = '*'",
    }
    done, session = attempt(machine, files, ".")
    assert done.returncode == 0, done.stderr
    assert done.stderr.index("python site_app.py $PORT  (Procfile:2)") < done.stderr.index("Installing")
    assert session.sh("curl -s localhost:$PORT; alpha") == "preparedalpha works\n"
    assert session.api.get(f"/sessions/{session.id}/changes")["files"] == []


@pytest.mark.parametrize("runtime", ["docker", "local"])
def test_an_inferred_migration_never_runs_where_it_could_reach_the_users_database(start, runtime):
    files = {
        "Procfile": "release: python migrate.py\nworker: python a.py",
        "migrate.py": "print('migrated')",
        "a.py": "",
    }
    session = start(files, "--runtime", runtime, "--reach", f"localhost:{free_port()}", ".")
    session.printed("`python migrate.py` is not run")
    assert "migrated" not in session.lines("all")
    (session.folder / "reflexbox.toml").write_text("prepare = 'python migrate.py'")
    session.call("restart_process")
    session.printed("migrated")


def test_a_step_that_the_app_starts_without_is_not_the_cause_of_its_failure(machine):
    files = {
        "Procfile": "web: python assets.py; python late.py",
        "late.py": "import sys; sys.exit('Error: nonsense')",
        "assets.py": "import sys; sys.exit('sh: 1: vite: not found')",
    }
    done, _ = attempt(machine, files, ".")
    assert "`python assets.py` exited with code 1. The app starts without it." in done.stderr
    assert done.returncode == 3 and "nonsense" in done.stderr.splitlines()[-1].partition("could not start")[2]


def test_a_server_that_the_debugger_holds_at_its_error_has_not_started(machine):
    done, _ = attempt(machine, {"Procfile": "web: python late.py", "late.py": "raise KeyError('port')"}, "--debug", ".")
    assert done.returncode == 3 and "the debugger holds it at this: KeyError: 'port'" in done.stderr


def test_a_server_that_fails_after_it_has_opened_its_port_has_not_started(machine):
    app = """
        import socket, time
        listening = socket.create_server(("", 8000))
        while time.process_time() < 3:
            pass
        raise ImportError("no app")
    """
    done, _ = attempt(machine, {"Procfile": "web: python late.py", "late.py": app}, ".")
    assert done.returncode == 3
    assert "The app could not start: ImportError: no app. --command" in done.stderr


def test_a_package_that_needs_a_compiler_builds_and_a_broken_one_for_development_costs_only_itself(machine):
    files = {
        "app.py": "import native; print('have', native.__name__)",
        "requirements/base.txt": "native",
        "requirements/local.txt": "-r base.txt\nbroken\nbeta --no-binary beta",
    }
    done, session = attempt(machine, files, "app.py")
    session.printed("have native", "stdout")
    assert session.sh("beta") == "beta works\n"
    assert "broken is left out: OSError: no such header" in done.stderr


def test_a_bound_reaches_the_installer_and_gives_way_if_no_release_is_within_it(machine):
    done, session = attempt(machine, {"app.py": "# openai.Completion.create()", "requirements.txt": "openai"}, "app.py")
    assert "Another release stands in for openai<1" in done.stderr
    assert session.sh("openai") == "openai works\n"


def test_a_reloader_that_outlives_its_app_and_opens_no_port_has_not_started(machine):
    app = "import time; print('NameError: typo'); time.sleep(600)"
    done, _ = attempt(machine, {"Procfile": "web: python stuck.py", "stuck.py": app}, ".")
    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        3,
        "reflexbox: The app has opened no port: NameError: typo.",
    )


def test_a_build_that_asks_git_gets_the_true_version(machine, start):
    describe = "tag, distance, commit = subprocess.getoutput('git describe --tags --long --dirty').split('-')"
    files = package("tally", describe + "; version, files = f'{tag[1:]}.post{distance}+{commit}', []")
    files["pyproject.toml"] += "[tool.setuptools_scm]\n"
    folder = machine.project(files | {"app.py": "from importlib.metadata import version; print(version('tally'))"})
    git = "git -c user.name=a -c user.email=a@example.com"
    script = f"git init -q && git add . && {git} commit -qm a && git tag v2.7.1 && {git} commit -qm b --allow-empty"
    commit = subprocess.check_output(f"{script} && git rev-parse --short HEAD", shell=True, cwd=folder, text=True)
    start(folder, "app.py").printed(f"2.7.1.post1+g{commit.strip()}", "stdout")


def test_an_old_project_gets_the_releases_of_its_time_where_there_are_any(machine, start):
    """The index gives no upload time for alpha."""
    files = {"app.py": "", "requirements.txt": "dated\nrecent", "requirements-dev.txt": "alpha"}
    folder, git = machine.project(files), "git -c user.name=a -c user.email=a@example.com"
    script = f"git init -q && git add . && GIT_COMMITTER_DATE=2024-06-01T09:00Z {git} commit -qm a"
    subprocess.run(script, shell=True, cwd=folder, check=True)
    planned = machine.run("plan", cwd=folder).stdout
    assert "python 3.12  (the last commit, of 2024-06-01)" in planned
    assert "hold back  releases after 2024-06-01" in planned
    session = start(folder, "--shell", "--toolchain", f"python@{LANGUAGES['python'].default}", "app.py")
    listed = session.sh("cd $VIRTUAL_ENV/lib/*/site-packages; echo *.dist-info")
    assert listed.split() == ["alpha-1.0.dist-info", "dated-2.dist-info", "recent-1.dist-info"]


def test_a_library_gets_a_session_with_its_test_runner_and_no_app(machine):
    files = package("tally", "version, files = '1.0', []") | {"tests/test_tally.py": ""}
    done, session = attempt(machine, files, ".")
    assert (done.returncode, session.info()["app"]["state"]) == (0, "idle")
    assert "with no app. Its tests: python -m pytest tests" in done.stderr
    assert session.sh("pytest") == "pytest works\n"


def test_a_failed_install_is_the_cause_of_the_failed_start_and_is_not_run_twice(machine, registry):
    done, session = attempt(
        machine, {"Procfile": "web: python a.py", "a.py": "import gone", "requirements.txt": "gone"}, "."
    )
    assert done.returncode == 3
    assert "gone is missing. The install failed" in done.stderr.splitlines()[-1]
    assert "This install has failed before" in session.text("restart_process")
    assert registry.requests.count("/simple/gone/") == 1


def test_a_failed_start_names_its_cause_and_an_approved_change_mends_it_and_can_be_saved(machine):
    app = "import os, time; print('hello', os.environ['GUEST']); time.sleep(600)"
    done, session = attempt(machine, {"Procfile": "worker: python greet.py", "greet.py": app}, ".")
    trouble = "The app could not start: the variable GUEST is not set. Give it with -e GUEST=..., or --env-file."
    assert (done.returncode, done.stderr.splitlines()[-1]) == (3, f"reflexbox: {trouble}")
    assert session.info()["app"]["trouble"] == trouble

    def propose(guest):
        reply = session.text("change_plan", reason="It needs a guest.", env={"GUEST": guest}, wait=0)
        assert "waits for a person's yes" in reply
        [question] = session.api.get(f"/sessions/{session.id}/approvals", state="pending")
        assert guest in question["detail"]
        return question["id"]

    machine.run("approve", session.id, "--no", propose("nobody"), check=True)
    with pytest.raises(Problem, match="said no"):
        session.call("change_plan", reason="Again.", env={"GUEST": "nobody"})
    assert "GUEST" not in session.text("get_plan")
    machine.run("approve", session.id, "--yes", propose("you"), check=True)
    session.printed("hello you", "stdout")
    assert session.info()["app"]["trouble"] is None

    machine.run("plan", "--session", session.id, "--save", cwd=session.folder, check=True)
    machine.start(session.folder, ".").printed("hello you", "stdout")


def test_changing_the_plan_needs_the_shell_grant(start):
    with pytest.raises(Problem, match="--shell"):
        start({"app.py": ""}, "app.py").call("change_plan", reason="None.", command="id")


def test_several_starts_are_asked_about_in_a_terminal_and_listed_otherwise(machine):
    files = {"a.py": "app = Flask()", "b.py": "app = Flask()"}
    done, _ = attempt(machine, files, "--setup", "", ".")
    assert done.returncode == 2
    assert "Choose one with --command: `FLASK_APP=a.py flask run" in done.stderr
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"2\n")
    arguments = "--detach", "--json", "--setup", "", "."
    with machine.spawn(*arguments, cwd=machine.project(files), stdin=terminal, stderr=terminal) as run:
        session = Session(machine, json.loads(run.stdout.read()), None)
    os.close(keyboard)
    os.close(terminal)
    assert session.info()["launch"]["command"].startswith("FLASK_APP=b.py flask run")


@pytest.mark.slow
def test_the_python_is_the_newest_for_which_the_pins_have_wheels(start):
    app = "import aged, sys; print('on', *sys.version_info[:2])"
    session = start({"app.py": app, "requirements.txt": "alpha==1.0\naged==1.0"}, "app.py")
    session.printed("on 3 12", "stdout")
    assert "python 3.12  (the wheels of the pinned packages)" in session.text("get_plan")


@pytest.mark.slow
def test_a_debian_package_and_a_second_language_are_added(start):
    files = {"app.py": "", "reflexbox.toml": "packages = ['hello-traditional?']"}  # which conflicts with `hello`
    session = start(files, "--shell", "--package=hello", "--toolchain=python", "--toolchain=node", "app.py")
    assert session.sh("hello; node -p 6*7; python -c 'print(7)'") == "Hello, world!\n42\n7\n"


@pytest.mark.slow
def test_cgo_builds(start):
    main = """
        package main

        // static int twice(int n) { return 2 * n; }
        import "C"

        func main() { println("twice", C.twice(21)) }
    """
    start({"go.mod": "module sum\n\ngo 1.22", "main.go": main}, "main.go").printed("twice 42")


def test_the_cause_of_a_failed_start_is_not_sought_in_a_workers_lines(machine):
    files = {
        "Procfile": "web: python web.py\nworker: python jobs.py",
        "web.py": """
            import os, sys, time
            print("Error: no shop", file=sys.stderr, flush=True), open("/tmp/said", "w")
            while not os.path.exists("/tmp/flooded"): time.sleep(0.01)
            sys.exit(1)
        """,
        "jobs.py": """
            import os, time
            while not os.path.exists("/tmp/said"): time.sleep(0.01)
            print("No module named 'queues'\\n" * 100, flush=True), open("/tmp/flooded", "w")
        """,
    }
    done, _ = attempt(machine, files, ".")
    assert done.returncode == 3 and "could not start: Error: no shop." in done.stderr


def test_each_session_says_that_the_default_stands_in_for_a_hinted_version(machine, new_machine):
    attempt(machine, {"app.py": ""}, "app.py")  # so that the default's image is there
    offline = new_machine(REFLEXBOX_CONDA_CHANNEL=f"http://127.0.0.1:{free_port()}")
    for _ in range(2):
        _, session = attempt(offline, {"app.py": "print('up')", "runtime.txt": "python-3.7"}, "app.py")
        session.call("restart_process")
        assert sum("There is no image of python 3.7" in line for line in session.lines("error")) == 1
