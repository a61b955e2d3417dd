"""The orchestrator's own faults, and those of what it leans on."""

import asyncio
import gc
import http.server
import json
import resource
import threading
import weakref
from types import SimpleNamespace

import docker
import pytest
from sqlalchemy import text

from reflexbox.errors import Problem
from reflexbox.images import engine
from reflexbox.images.builder import Images
from reflexbox.images.settings import ImageSettings
from reflexbox.link.orders import Orders
from reflexbox.link.project import Project
from reflexbox.models.sessions import NewSession
from reflexbox.orchestrator.runs.queue import ThreadQueue
from reflexbox.orchestrator.runtimes.docker_storage import docker_name
from reflexbox.orchestrator.sessions import manager
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.orchestrator.wiring import Orchestrator
from tests.support.machine import eventually
from tests.support.needs import need

LOCAL = ("--runtime", "local", "--shell")


@pytest.fixture
async def server(tmp_path, monkeypatch):
    monkeypatch.setenv("REFLEXBOX_DATA_DIR", str(tmp_path))
    made = Orchestrator(ServerSettings.load(warm_sandboxes=0), "token", ThreadQueue(print, {}))
    yield SimpleNamespace(sessions=made.parts.sessions, owner=made.parts.auth.identify("token"))
    for session in made.parts.sessions.where():
        await made.parts.sessions.remove(session)
    await made.close()


def test_a_reconnect_that_fails_is_tried_again_while_the_app_runs(new_machine):
    machine = new_machine()
    session = machine.start({"app.py": "import time; time.sleep(600)"}, *LOCAL, "app.py")
    pid = session.info()["app"]["pid"]
    machine.run("server", "stop", check=True)
    (sandboxes := machine.data / "sandboxes").rename(machine.data / "away")
    sandboxes.symlink_to("nowhere/at/all")
    machine.run("server", "start", check=True)
    session.api = machine.api()
    eventually(lambda: session.info()["state"] == "failed")
    sandboxes.unlink()
    (machine.data / "away").rename(sandboxes)
    eventually(lambda: session.info()["state"] == "ready")
    assert (session.info()["app"]["state"], session.info()["app"]["pid"]) == ("running", pid)


def test_the_idle_stop_waits_for_a_call_under_way(new_machine):
    machine = new_machine(REFLEXBOX_IDLE_MINUTES="0.02")
    with machine.spawn("server", "start", "--foreground") as process:
        eventually((machine.data / "server.json").exists)
        session = machine.start({"a": ""}, *LOCAL, "--command", "true")
        assert session.sh("sleep 8; echo finished") == "finished\n"
        eventually(lambda: session.info()["state"] == "stopped")
        process.terminate()


@pytest.mark.anyio
async def test_starts_that_wait_for_an_image_hold_up_neither_other_work_nor_their_own_removal(server, monkeypatch):
    need("docker")
    waiting, built = threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(Images, "ensure", lambda *_: waiting.release() or built.wait(600))
    sessions = [server.sessions.create(server.owner, NewSession(runtime="docker")) for _ in range(40)]
    starts = [asyncio.create_task(session.sandbox.wake()) for session in sessions]
    try:
        async with asyncio.timeout(120):
            for _ in sessions:
                await asyncio.to_thread(waiting.acquire)
            for session, start in zip(sessions, starts, strict=True):
                await server.sessions.remove(session)
                with pytest.raises(Problem, match="removed while it started"):
                    await start
    finally:
        built.set()


@pytest.mark.anyio
async def test_a_stopped_session_leaves_memory_and_comes_back(server, monkeypatch):
    monkeypatch.setattr(manager, "REMEMBERED_SECONDS", 0)
    session = server.sessions.create(server.owner, NewSession(runtime="local", name="kept"))
    await session.sandbox.wake()
    name, remembered = session.id, weakref.ref(session)
    del session
    for stopped in (False, True):
        await server.sessions.reconcile()
        await asyncio.sleep(0)
        gc.collect()
        assert (remembered() is None) == stopped
        await server.sessions.get(server.owner, name).sandbox.stop()
    assert server.sessions.get(server.owner, name).row.name == "kept"


@pytest.mark.anyio
async def test_a_fork_takes_only_the_columns_that_are_named(server):
    original = server.sessions.create(server.owner, NewSession(runtime="local", env={"A": "secret"}))
    original.update(preview_key="key", ports=[80], error="old", event_cursor=7, expires_at=1.0)
    fork = server.sessions.copy(original).row
    assert (fork.env, fork.preview_key, fork.ports, fork.error, fork.event_cursor) == (
        {"A": "secret"},
        None,
        [],
        None,
        0,
    )


@pytest.mark.anyio
async def test_variables_are_encrypted_and_a_lost_key_costs_only_them(server, tmp_path, monkeypatch):
    def stored(name):
        with Database(sqlite_url(tmp_path)).transaction() as sql:
            assert "hunter" not in str(sql.execute(text("SELECT * FROM sessions")).all())
            return sql.get(SessionRow, name).env

    by_file = server.sessions.create(server.owner, NewSession(runtime="local", env={"A": "hunter1"}))
    monkeypatch.setenv("REFLEXBOX_SECRET_KEY", "long and random")
    by_variable = server.sessions.create(server.owner, NewSession(runtime="local"))
    by_variable.update(env={"A": "hunter2"}, former_env=[["A", "hunter3"]])
    assert (stored(by_file.id), stored(by_variable.id)) == ({"A": "hunter1"}, {"A": "hunter2"})
    monkeypatch.delenv("REFLEXBOX_SECRET_KEY")
    assert (stored(by_file.id), stored(by_variable.id)) == ({"A": "hunter1"}, {})


def test_a_link_outlasts_being_told_to_slow_down(new_machine, monkeypatch):
    statuses = [429, 429, 404]

    class Refusing(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.send_error(statuses.pop(0))

    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        machine = new_machine(REFLEXBOX_URL=f"http://127.0.0.1:{server.server_port}", REFLEXBOX_TOKEN="any")
        monkeypatch.setenv("REFLEXBOX_DATA_DIR", str(machine.data))
        Orders(Project(machine.project({"a": ""}))).save("abc")
        machine.run("link", "abc", check=True)
        server.shutdown()
    assert statuses == []


@pytest.mark.anyio
async def test_an_engine_with_no_cpu_quotas_is_asked_for_none(server, monkeypatch):
    need("docker")
    real = docker.APIClient.info
    monkeypatch.setattr(docker.APIClient, "info", lambda api: real(api) | {"CpuCfsQuota": False})
    session = server.sessions.create(server.owner, NewSession(runtime="docker"))
    await session.sandbox.wake()
    limits = engine.connect().containers.get(docker_name(session.row.sandbox_id)).attrs["HostConfig"]
    assert (limits["NanoCpus"], limits["PidsLimit"]) == (0, 512)


def test_the_server_raises_a_low_limit_on_open_files(new_machine):
    machine = new_machine()
    machine.program = ["sh", "-c", 'ulimit -S -n 256; exec "$@"', "sh", *machine.program]
    machine.run("server", "start", check=True)
    pid = json.loads((machine.data / "server.json").read_text())["pid"]
    soft, hard = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    assert soft == min(hard, 10_240) > 256


@pytest.mark.parametrize(("proxy", "used"), [("http://proxy.test:3128", True), ("localhost:3128", False)])
def test_a_build_gets_the_servers_own_proxy_if_it_could_reach_it(proxy, used, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("https_proxy", proxy)
    exports = Images(None, ImageSettings.load())._network_files()["network.sh"].decode()
    assert (f"export https_proxy={proxy}\n" in exports) == used
