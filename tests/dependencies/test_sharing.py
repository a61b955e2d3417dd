"""One install under many sandboxes: what each gains from it, and what none can do to another."""

import json
import sqlite3
from contextlib import closing

import docker
import pytest

from reflexbox.orchestrator.runtimes.docker_storage import Storage, docker_name
from tests.support.machine import Machine, eventually
from tests.support.needs import need
from tests.support.registry import Registry

APP = "import alpha; alpha.main()"
ALPHA = "$(python -c 'import alpha; print(alpha.__file__)')"
SECRET = "s3cret-of-the-index"


@pytest.fixture(scope="module")
def registry():
    served = Registry()
    for name in ("alpha", "beta", "gamma"):
        served.add_python(name)
    for name in ("delta", "epsilon"):
        served.add_node(name)
    yield served
    served.close()


@pytest.fixture(scope="module")
def machine(tmp_path_factory, registry):
    need("docker")
    own = Machine(
        tmp_path_factory.mktemp("machine"),
        REFLEXBOX_PYTHON_INDEX=f"{registry.url.replace('//', f'//me:{SECRET}@')}/simple",
        REFLEXBOX_NPM_REGISTRY=f"{registry.url}/npm/",
        REFLEXBOX_WARM_SANDBOXES="1",
    )
    yield own
    own.close()


def python_project(machine, name):
    return machine.project({"app.py": APP, "requirements.txt": f"alpha\n# {name}"})


def column(machine, query):
    with closing(sqlite3.connect(machine.data / "reflexbox.db")) as db:
        return [row[0] for row in db.execute(query)]


def stocks(machine):
    notes = sorted(machine.data.glob("installs/*/*.stock"), key=lambda note: note.stat().st_mtime)
    return [json.loads(note.read_text()) for note in notes]


def downloads(registry):
    return sorted({path.rpartition("/")[2].partition("-")[0] for path in registry.requests if path[-3:] in "whl tgz"})


def test_sessions_lie_over_one_install_and_each_changes_only_its_own_view(machine, start):
    folder = python_project(machine, "shared")
    first = start(folder, "--shell", "app.py")
    first.printed("alpha works", "stdout")
    assert first.sh("find /own -name alpha.py | wc -l") == "0\n"
    assert first.sh(f"grep -rlF {SECRET} /sandbox | wc -l; ls /root 2>/dev/null | wc -l") == "0\n0\n"
    first.sh(f"sed -i s/works/differs/ {ALPHA}; rm $REFLEXBOX_DEPS/python/bin/pip3")
    second = start(folder, "--shell", "app.py")
    second.printed("alpha works", "stdout")
    assert second.sh("find /own -name alpha.py | wc -l; ls $REFLEXBOX_DEPS/python/bin | grep -cx pip3") == "0\n1\n"

    machine.run("stop", first.id, check=True)
    assert first.sh("alpha") == "alpha differs\n"
    proof = first.call("prove_fix", command="alpha; test -e fixed").data
    assert proof["before"]["output"] == proof["after"]["output"] == "alpha works"


@pytest.mark.parametrize("runtime", ["docker", "local"])
def test_a_spare_holds_the_projects_install_with_its_bytecode(machine, start, runtime):
    folder = python_project(machine, f"spare on {runtime}")
    start(folder, "--shell", "--runtime", runtime, "app.py")
    eventually(lambda: stocks(machine)[-1]["warm"])
    before = set(column(machine, "SELECT sandbox_id FROM spares"))
    spares = eventually(lambda: set(column(machine, "SELECT sandbox_id FROM spares WHERE ready")) - before)
    (folder / "app.py").write_text("")
    second = start(folder, "--shell", "--runtime", runtime, "app.py")
    assert set(column(machine, f"SELECT sandbox_id FROM sessions WHERE id = '{second.id}'")) <= spares
    assert second.sh("find $REFLEXBOX_DEPS/ -name 'alpha.*.pyc' | wc -l; alpha") == "1\nalpha works\n"


@pytest.mark.parametrize("runtime", ["docker", "local"])
def test_a_changed_manifest_fetches_only_what_changed_and_ends_nothing(machine, start, registry, runtime):
    folder = python_project(machine, f"changed on {runtime}")
    session = start(folder, "--shell", "--runtime", runtime, "app.py")
    session.printed("alpha works", "stdout")
    sleeper = session.sh("sleep 600 >/dev/null 2>&1 & echo $!").strip()
    registry.requests.clear()
    (folder / "requirements.txt").write_text(f"alpha\nbeta\n# {runtime}")
    session.call("restart_process")
    assert session.sh(f"alpha; beta; kill {sleeper}") == "alpha works\nbeta works\n"
    assert downloads(registry) == ["beta"]

    (folder / "requirements.txt").write_text(f"beta\ngamma\n# {runtime}")
    later = start(folder, "--shell", "--runtime", runtime, "--command", "true")
    assert later.sh("pip freeze --local", timeout=120_000) == "beta==1.0\ngamma==1.0\n"


def test_node_modules_are_shared_too_and_npm_fetches_only_what_is_new(machine, start, registry):
    folder = machine.project({"app.js": "require('delta')", "package.json": '{"dependencies": {"delta": "1"}}'})
    session = start(folder, "--shell", "app.js")
    session.printed("delta works", "stdout")
    assert session.sh("find /own -name index.js -path '*delta*' | wc -l") == "0\n"
    session.sh("mv node_modules/delta node_modules/moved && rm -r node_modules")
    session.call("restart_process")
    assert session.sh("delta") == "delta works\n"
    registry.requests.clear()
    (folder / "package.json").write_text('{"dependencies": {"delta": "1", "epsilon": "1"}}')
    assert start(folder, "--shell", "app.js").sh("delta; epsilon") == "delta works\nepsilon works\n"
    assert downloads(registry) == ["epsilon"]


def test_a_backup_holds_what_lies_in_the_base(machine, start, tmp_path):
    session = start(python_project(machine, "backup"), "--shell", "app.py")
    session.sh(f"sed -i s/works/differs/ {ALPHA}")
    machine.run("server", "backup", tmp_path / "backup.tar.gz", check=True)
    with closing(Machine(tmp_path)) as other:
        other.run("server", "restore", tmp_path / "backup.tar.gz", check=True)
        other.run("server", "start", check=True)
        assert other.api().call(session.id, "exec_shell", command="alpha").data["stdout"] == "alpha differs\n"


def test_a_base_lasts_while_a_session_rests_on_it_and_its_loss_costs_only_an_install(tmp_path, registry):
    need("docker")
    with closing(Machine(tmp_path, REFLEXBOX_PYTHON_INDEX=f"{registry.url}/simple")) as machine:
        session = machine.start(python_project(machine, "lost"), "--shell", "app.py")
        session.sh("echo mine > note")
        machine.run("stop", session.id, check=True)
        machine.run("server", "stop", check=True)
        client, [stock] = docker.from_env(), stocks(machine)
        storage = Storage(client, *column(machine, "SELECT id FROM install"))
        assert storage.sandboxes() == set(column(machine, "SELECT sandbox_id FROM sessions"))

        for base in stock["layers"]:
            client.volumes.get(docker_name(base)).remove()
        machine.run("server", "start", check=True)
        session.api = machine.api()
        session.call("restart_process")
        assert session.sh("cat note; alpha") == "mine\nalpha works\n"

        session.remove()
        machine.run("server", "stop", check=True)
        assert storage.sandboxes()
        for note in machine.data.glob("installs/*/*"):
            note.unlink()
        machine.run("server", "start", check=True)
        eventually(lambda: not storage.sandboxes(), 200)


@pytest.mark.slow
def test_a_crates_dependencies_are_compiled_once_and_its_own_code_each_time(machine, start):
    manifest = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nitoa = "1"\n'
    main = 'fn main() { println!("{}", itoa::Buffer::new().format(41)); }'
    session = start({"Cargo.toml": manifest, "src/main.rs": main}, "--shell", ".")
    session.printed("41", "stdout")
    assert [line.split()[1] for line in session.lines("stderr") if "Compiling" in line] == ["app"]
    session.sh("sed -i s/41/42/ src/main.rs; cargo build")
    proof = session.call("prove_fix", command="cargo run 2>&1 | grep -E 'Compiling|^4' | tee /dev/stderr | grep -qx 42")
    assert proof.text.startswith("PROVEN")
    assert proof.data["files"] == ["src/main.rs"]  # and not the lock file that cargo wrote
    assert [proof.data[side]["output"].split()[1::3] for side in ("before", "after")] == [["app", "41"], ["app", "42"]]


@pytest.mark.slow
def test_gos_standard_library_comes_compiled(start):
    main = 'package main\nimport ("fmt"; "net/http")\nfunc main() { fmt.Println(http.StatusOK) }\n'
    session = start({"go.mod": "module app\ngo 1.21\n", "main.go": main}, "--shell", "--command", "true")
    assert session.sh("go run -v . 2>&1; go run -v -gcflags='all=-N -l' . 2>&1", timeout=120_000) == "app\n200\n" * 2
    session.sh("printf 'package main\\nimport _ \"testing\"' > main_test.go")
    assert session.sh("go test -x 2>&1 | grep -oP '/compile .* -p \\K\\S+' | sort -u", timeout=120_000) == "app\nmain\n"


@pytest.mark.slow
def test_a_go_modules_dependencies_are_compiled_once(machine, start):
    files = {
        "go.mod": "module app\ngo 1.21\nrequire example.com/lib v0.0.0\nreplace example.com/lib => ./lib\n",
        "lib/go.mod": "module example.com/lib\ngo 1.21\n",
        "lib/lib.go": "package lib\nconst Zero = 0\n",
        "main.go": 'package main\nimport "example.com/lib"\nfunc main() { println(41 + lib.Zero) }\n',
    }
    session = start(files, "--shell", ".")
    session.sh("sed -i s/41/42/ main.go")
    proof = session.call("prove_fix", command="go run -buildvcs=false -v . 2>&1 | tee /dev/stderr | grep -qx 42").data
    assert (proof["verdict"], proof["after"]["output"].split()) == ("PROVEN", ["app", "42"])
