"""Installs in real sandboxes, from a registry of the test's own."""

import json
import os
import pty

import pytest

from reflexbox.client import Client
from reflexbox.errors import Problem
from reflexbox.images.snapshot import archive
from reflexbox.orchestrator.people.auth import Auth
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.orchestrator.store.tables import SessionRow, UserRow
from tests.support.machine import Machine, eventually
from tests.support.needs import need
from tests.support.registry import Registry

APP = "import alpha; alpha.main()"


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
    indexes = {"REFLEXBOX_PYTHON_INDEX": f"{registry.url}/simple", "REFLEXBOX_NPM_REGISTRY": f"{registry.url}/npm/"}
    own = Machine(tmp_path_factory.mktemp("machine"), REFLEXBOX_SHARED_LOCAL_RUNTIME="true", **indexes)
    yield own
    own.close()


def changed(session):
    return [file["path"] for file in session.api.get(f"/sessions/{session.id}/changes")["files"]]


def questions(session, state="pending"):
    return session.api.get(f"/sessions/{session.id}/approvals", state=state)


def token(machine, session, *, user=None, run_id=None):
    db = Database(sqlite_url(machine.data))
    with db.transaction() as sql:
        owner = sql.merge(UserRow(id=user, name=user)).id if user else sql.get(SessionRow, session.id).owner_id
    return Auth(db, "unused").issue(owner, session_id=run_id and session.id, run_id=run_id)


def test_requirements_are_installed_once_for_each_user(machine, start, registry):
    files = {"app.py": APP, "requirements.txt": b"\xef\xbb\xbf-r base.txt\r\n", "base.txt": "alpha"}
    session = start(files, "--shell", "app.py")
    session.printed("alpha works", "stdout")
    assert session.sh("alpha; pip freeze --local", timeout=120_000) == "alpha works\nalpha==1.0\n"
    assert changed(session) == []

    registry.requests.clear()
    assert "Dependencies" not in session.text("restart_process")
    no_app = machine.api().post("/sessions", {"grants": ["shell"]})["id"]
    packed = archive({path.name: path.read_bytes() for path in session.folder.iterdir()})
    machine.api().request("PUT", f"/sessions/{no_app}/workspace", content=packed)
    assert "alpha works" in machine.api().call(no_app, "exec_shell", command="alpha").text
    fork = json.loads(machine.run("fork", session.id, "--json", check=True).stdout)["id"]
    assert "alpha works" in machine.api().call(fork, "exec_shell", command="alpha").text
    assert registry.requests == []

    stranger = Client(session.api.url, token(machine, session, user="stranger"))
    stranger.request("PUT", f"/sessions/{stranger.post('/sessions', {})['id']}/workspace", content=packed)
    assert "/simple/alpha/" in registry.requests

    (session.folder / "base.txt").write_text("alpha\nbeta")
    session.call("restart_process")
    assert session.sh("beta") == "beta works\n"
    assert questions(session) == []


def test_a_script_in_place_of_the_app_keeps_its_install_and_variables(start, registry):
    files = {
        "requirements.txt": "alpha",
        "Procfile": "web: python serve.py",
        "serve.py": APP,
        "ui/package.json": json.dumps({"scripts": {"dev": "true"}, "dependencies": {"delta": "*"}}),
        ".env.example": "CURRENCY=EUR",
        "repro.py": "import alpha, os; print(os.environ['CURRENCY'], os.listdir('ui/node_modules/delta') > [])",
    }
    session = start(files, "--shell", ".")
    session.printed("alpha works", "stdout")
    for launch in ({"path": "repro.py"}, {"command": "python repro.py"}):
        said = session.text("run_app", **launch, wait=60_000)
        assert "EUR True" in said and "Dependencies" not in said
    assert "alpha works" in (said := session.text("run_app", path=".", wait=60_000)) and "Dependencies" not in said


def test_a_manifest_changed_in_the_sandbox_waits_for_a_yes(machine, start, registry):
    project = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.10'\ndependencies = ['alpha']\n"
    session = start({"app.py": APP, "pyproject.toml": project}, "--shell", "app.py")
    session.sh("""sed -i "s/'alpha'/'alpha', 'gamma'/" pyproject.toml # raw""")
    registry.requests.clear()
    reply = session.text("restart_process", wait=30_000)
    assert "waits for a person's yes" in reply
    assert "alpha works" in reply
    [question] = questions(session)
    assert "+dependencies = ['alpha', 'gamma']" in question["detail"]

    agent = Client(session.api.url, token(machine, session, run_id="run"))
    with pytest.raises(Problem, match="Only a person"):
        agent.post(f"/sessions/{session.id}/approvals/{question['id']}", {"approve": True})
    unattended = machine.run("approve", session.id)
    assert (unattended.returncode, "'gamma'" in unattended.stderr) == (2, True)
    machine.run("approve", session.id, "--no", question["id"], check=True)
    assert "said no" in session.text("restart_process")
    assert registry.requests == []

    machine.run("approve", session.id, "--yes", question["id"], check=True)
    assert session.sh("gamma") == "gamma works\n"
    assert changed(session) == ["pyproject.toml"]


def test_setup_sees_neither_secrets_nor_the_agents_edits_and_asks_in_the_terminal(machine):
    files = {
        "app.sh": "echo started; cat made/by-setup",
        "setup.sh": "mkdir made; echo secret=$SECRET $(cat note) > made/by-setup\n",
        "note": "mine",
        "reflexbox.toml": "setup = 'bash setup.sh'",
        ".env": "SECRET=hunter2",
        ".gitignore": ".env",
    }
    keyboard, terminal = pty.openpty()
    options = {"cwd": machine.project(files), "stdin": terminal, "stdout": terminal}
    with machine.spawn("--shell", "--json", "-e", "SECRET=hunter2", "app.sh", **options) as run:
        try:
            assert "--env-file .env" in run.stderr.readline()
            session_id = json.loads(next(line for line in run.stderr if line.startswith("{")))["id"]

            def sh(command):
                return machine.api().call(session_id, "exec_shell", command=command).data["stdout"]

            assert sh("cat made/by-setup") == "secret= mine\n"
            sh(r"echo $SECRET > note; printf 'echo again >> made/by-setup # \e[2J' >> setup.sh")
            machine.api().call(session_id, "restart_process")
            assert next(line for line in run.stderr if line.startswith("+echo again")).endswith("\\x1b[2J\n")
            next(line for line in run.stderr if line.startswith("Install these"))
            os.write(keyboard, b"y\n")
            assert eventually(lambda: sh("cat made/by-setup") == "secret= mine\nagain\n")
            changes = machine.api().get(f"/sessions/{session_id}/changes")["files"]
            assert [file["path"] for file in changes] == ["note", "setup.sh"]
        finally:
            run.terminate()
    os.close(keyboard)
    os.close(terminal)


def test_a_failed_install_shows_the_installers_error_and_leaves_a_usable_session(start, registry):
    session = start({"app.py": "print('up')", "requirements.txt": "alpah"}, "--shell", "app.py")
    assert "alpah was not found" in " ".join(" ".join(session.lines("error")).split())
    assert registry.requests.count("/simple/alpah/") == 1
    session.printed("up", "stdout")
    (session.folder / "requirements.txt").write_text("alpha")
    session.call("restart_process")
    assert session.sh("alpha") == "alpha works\n"


def test_a_version_that_is_not_to_be_had_names_the_nearest_and_leaves_a_usable_session(start):
    session = start({"app.py": "print('up')"}, "app.py")
    (session.folder / ".python-version").write_text("3.99")
    with pytest.raises(Problem, match=r"\.python-version asks for python 3\.99\..*The nearest: 3\.\d+"):
        session.call("restart_process")
    (session.folder / ".python-version").unlink()
    assert "up" in session.text("restart_process", wait=30_000)


@pytest.mark.parametrize(
    "lock",
    [{}, *(pytest.param({name: ""}, marks=pytest.mark.slow) for name in ("pnpm-lock.yaml", "yarn.lock"))],
    ids=["npm", "pnpm", "yarn"],
)
def test_node_packages(start, lock):
    package = json.dumps({"name": "shop", "version": "1.0.0", "dependencies": {"delta": "1.0.0"}})
    session = start({"app.js": "require('delta')", "package.json": package, **lock}, "--shell", "app.js")
    assert session.exited()["exit_code"] == 0, session.lines("all")
    assert session.sh("delta") == "delta works\n"
    assert changed(session) == []
    assert "Dependencies" not in session.text("restart_process")
    session.sh("rm -r node_modules")
    assert "from the cache" in session.text("restart_process")


def test_a_package_that_is_added_to_a_running_node_project_is_installed(start, registry):
    def package(*names):
        return json.dumps({"name": "shop", "dependencies": dict.fromkeys(names, "1.0.0")})

    session = start({"app.js": "require('delta')", "package.json": package("delta")}, "--shell", "app.js")
    (session.folder / "package.json").write_text(package("delta", "epsilon"))
    assert "Dependencies installed with npm" in session.text("restart_process")
    assert session.sh("delta; epsilon") == "delta works\nepsilon works\n"


def test_the_local_runtime_moves_an_install_to_its_own_folder(start):
    setup = """printf '#!%s\\nimport sys; print(sys.prefix)' "$(which python)" > "$VIRTUAL_ENV/bin/prefix"
    chmod +x "$VIRTUAL_ENV/bin/prefix" """
    session = start({"app.py": ""}, "--shell", "--runtime", "local", "--setup", setup, "app.py")
    assert session.sh("prefix") == session.sh("echo $REFLEXBOX_DEPS/python")
