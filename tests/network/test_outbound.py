"""Every target here is a server of the test's own, on loopback."""

import asyncio
import socket

import pytest

from reflexbox.client import Client
from reflexbox.errors import Problem
from reflexbox.orchestrator.network import proxy
from reflexbox.orchestrator.people.auth import Auth
from reflexbox.orchestrator.policy.hosts import AllowList
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.wire.addresses import Address, as_ip
from reflexbox.wire.splice import Socket, attending
from tests.support.machine import eventually, free_port

IDLE = {"app.py": "import time; time.sleep(600)"}
CURL = "curl -s --noproxy '' "


def test_the_network_is_closed_but_for_what_was_named(machine, start, outside):
    named, other, reached, unnamed = outside(), outside(), outside(), outside()
    silent = free_port()
    flags = ["--allow-host", f"localhost:{named.port}", "--allow-host", f"*:{other.port}"]
    session = start(IDLE, "--shell", *flags, "--reach", f"localhost:{reached.port}", "--reach", silent, "app.py")

    assert session.sh(f"{CURL} http://localhost:{named.port}/plain") == "outside /plain"
    assert session.sh(f"{CURL} --proxytunnel http://localhost:{named.port}/tunnel") == "outside /tunnel"
    assert session.sh(f"curl -s http://localhost:{named.port}/direct; echo $?") == "7\n"

    for host in ("localhost", "localhost", "0x7f.1", "[::ffff:127.0.0.1]"):
        assert "loopback address" in session.sh(f"{CURL} http://{host}:{other.port}/")
    flag = f"--allow-host localhost:{other.port}"
    session.printed(flag)
    assert len([line for line in session.lines("system") if flag in line]) == 1
    assert "--allow-host localhost" in session.sh(f"{CURL} http://localhost:{unnamed.port}/")

    assert session.sh(f"curl -s http://localhost:{reached.port}/reach") == "outside /reach"
    assert session.sh(f"{CURL} http://localhost:{reached.port}/proxied") == "outside /proxied"
    session.sh(f"! curl -s http://localhost:{silent}/")
    session.printed(f"--reach localhost:{silent}: nothing answers")
    assert other.seen == unnamed.seen == []

    auth = Auth(Database(sqlite_url(machine.data)), session.api.token)
    token = auth.issue(auth.identify(session.api.token).user_id, session_id=session.id, run_id="run")
    with pytest.raises(Problem, match="Only a person"):
        Client(session.api.url, token).request("PATCH", f"/sessions/{session.id}", json={"allow_hosts": ["*"]})
    session.api.request("PATCH", f"/sessions/{session.id}", json={"allow_hosts": [f"localhost:{other.port}"]})
    assert session.sh(f"{CURL} http://localhost:{other.port}/now") == "outside /now"
    with pytest.raises(Problem, match="is a URL"):
        session.api.request("PATCH", f"/sessions/{session.id}", json={"allow_hosts": ["https://example.com"]})
    assert session.info()["ports"] == []  # the listeners for the proxy and for --reach are ours


def test_the_link_dials_only_what_its_own_flags_named(machine, start, outside):
    server = outside()
    session = start(IDLE, "--shell", "--reach", f"localhost:{server.port}", "app.py")
    eventually(lambda: session.info()["linked"])
    session.api.post(f"/sessions/{session.id}/stop")
    eventually(lambda: not session.info()["linked"])
    orders = machine.data / f"links/{session.id}.json"
    orders.write_text(orders.read_text().replace(f'"localhost:{server.port}"', ""))

    machine.run("call", session.id, "restart_process", check=True)
    session.sh(f"! curl -s http://localhost:{server.port}/")
    session.printed("The link was not started with --reach")
    assert server.seen == []


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--allow-host", "https://example.com"], "is a URL"),
        (["--reach", "localhost"], "needs a host and a port"),
        (["--reach", "a.test:5432", "--reach", "5432"], "would both be at 127.0.0.1:5432"),
        (["--publish", "70000"], "not a port"),
        (["--publish", "0.0.0.0:80"], "loopback only"),
        (["--publish", "{taken}"], "Address already in use"),
    ],
)
def test_a_bad_flag_is_one_line(machine, flags, said):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = [flag.format(taken=taken.getsockname()[1]) for flag in flags]
        done = machine.run(*flags, "app.py", cwd=machine.project(IDLE))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert said in done.stderr


@pytest.mark.anyio
async def test_tunnels_go_through_the_servers_own_proxy(monkeypatch):
    asked = []

    async def upstream(client: Socket):
        asked.append(await client.reader.readuntil(b"\r\n\r\n"))
        await client.send(b"HTTP/1.1 200 OK\r\n\r\nhello" if b"good" in asked[-1] else b"HTTP/1.1 403 No\r\n\r\n")

    async def unresolved(target):
        return [as_ip("127.0.0.1")] if target.host == "inside.invalid" else []

    def connect(host):
        return proxy._connect(proxy.Request(Address(host, 443), True, b""), AllowList(["*"]))

    async with await asyncio.start_server(attending(upstream), "127.0.0.1", 0) as server:
        monkeypatch.setattr(proxy, "_resolve", unresolved)
        monkeypatch.setenv("https_proxy", f"http://me:p%40ss@127.0.0.1:{server.sockets[0].getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        far = await connect("good.invalid")
        assert await far.reader.read() == b"hello"
        far.close()
        with pytest.raises(Problem, match="HTTPS_PROXY did not connect"):
            await connect("bad.invalid")
        with pytest.raises(Problem, match="loopback"):
            await connect("inside.invalid")
    assert len(asked) == 2
    assert asked[0].startswith(b"CONNECT good.invalid:443 ")
    assert b"Proxy-Authorization: Basic bWU6cEBzcw==" in asked[0]


@pytest.mark.slow
def test_a_mock_of_the_network_sees_its_own_host_unless_the_proxy_leads_somewhere(start):
    mocked = """
        import httpretty, urllib.request
        httpretty.enable(allow_net_connect=False)
        httpretty.register_uri("GET", "http://shop.invalid/", body="mocked")
        print(urllib.request.urlopen("http://shop.invalid/").read().decode())
    """
    session = start(IDLE | {"requirements.txt": "httpretty", "mocked.py": mocked}, "--shell", "app.py")
    assert session.sh("python mocked.py") == "mocked\n"
    has_proxy = "python -c 'import {}, os; print(\"https_proxy\" in os.environ)'".format
    assert [session.sh(has_proxy(name)) for name in ("urllib", "unittest")] == ["True\n", "False\n"]
    session.api.request("PATCH", f"/sessions/{session.id}", json={"allow_hosts": ["shop.invalid"]})
    assert session.sh(has_proxy("httpretty")) == "True\n"
