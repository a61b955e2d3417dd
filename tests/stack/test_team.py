"""compose.team.yaml: a member on another machine, through the TLS proxy, to two orchestrators on PostgreSQL."""

import json
import socket
import threading
import urllib.request
from contextlib import closing
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from reflexbox.client import Client
from tests.support.debugging import Ide
from tests.support.drills import Drill, patiently
from tests.support.machine import Machine, eventually, free_port
from tests.support.model import call, say
from tests.support.stack import new_stack

APP = """
import http.server, sys, urllib.request
print("edition 1 reached", urllib.request.urlopen(f"http://localhost:{sys.argv[1]}/").status)
http.server.HTTPServer(("127.0.0.1", 8000), http.server.SimpleHTTPRequestHandler).serve_forever()
"""
HOLDER = "SELECT url FROM servers JOIN sessions ON holder = servers.id WHERE sessions.id = '%s'"


@pytest.mark.slow
def test_a_member_works_from_afar_and_an_orchestrator_is_lost(tmp_path, monkeypatch):
    with new_stack(tmp_path / "stack", team=True) as stack:
        stack.up()
        stack.compose("cp", "proxy:/data/caddy/pki/authorities/local/root.crt", tmp_path)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.crt"))
        added = stack.compose("exec", "-T", "orchestrator", "reflexbox", "users", "add", "member", "--json")
        client = Client(stack.login_link()[0], json.loads(added)["token"])
        laptop = Machine(tmp_path, REFLEXBOX_URL=client.url, REFLEXBOX_TOKEN=client.token)
        session = remote_use_is_as_local(stack, laptop, client)
        an_orchestrator_is_lost(stack, client)
        edit(laptop.home / "project 1 é", "edition 2", "edition 3")
        patiently(lambda: client.call(session, "wait_for", pattern="edition 3 reached 200"))
        assert "edition 3 reached 200" in client.call(session, "get_output_logs").text
        laptop.run("rm", "--all", "--force", check=True)
        assert not (laptop.data / "reflexbox.db").exists()


def edit(project, old, new):
    (project / "app.py").write_text((project / "app.py").read_text().replace(old, new))


def remote_use_is_as_local(stack, laptop, client):
    def logged(text):
        return eventually(lambda: text in client.call(session, "get_output_logs").text)

    service, published = HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler), free_port()
    threading.Thread(target=service.serve_forever, daemon=True).start()
    project = laptop.project({"app.py": APP, "pyproject.toml": ""})
    network = ["--reach", f"localhost:{service.server_port}", "--publish", f"{published}:8000"]
    options = ["--detach", "--json", "--write", "--shell", "--debug", "--watch", *network]
    session = json.loads(laptop.run(*options, "app.py", "--", service.server_port, cwd=project, check=True).stdout)[
        "id"
    ]
    logged("edition 1 reached 200")
    logged("Port 8000 is open")
    assert b"edition 1" in urllib.request.urlopen(f"http://127.0.0.1:{published}/app.py", timeout=60).read()
    [port] = client.get(f"/sessions/{session}")["ports"]
    assert b"edition 1" in preview(port["preview"] + "app.py")

    edit(project, "edition 1", "edition 2")
    logged("edition 2 reached 200")
    assert laptop.run("shell", "-c", "echo fix > made; exit 4", cwd=project).returncode == 4
    laptop.run("apply", cwd=project, check=True)
    assert (project / "made").read_text() == "fix\n"

    with laptop.spawn("attach", session, "--port", "0", "--json", cwd=project) as attach:
        try:
            with closing(Ide(json.loads(attach.stdout.readline())["port"])) as ide:
                ide.ask("initialize")
                ide.ask("attach")
                assert ide.ask("threads")["threads"]
        finally:
            attach.terminate()

    stack.play([call("submit_questions", questions=[]), say("Done.")])
    review = json.loads(laptop.run("review", "--file", "app.py", "--json", cwd=project, check=True).stdout)
    assert review["state"] == "complete"
    return session


def preview(url):
    """Browsers take every name under localhost for loopback; this machine's resolver may not."""
    dial = socket.create_connection
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "create_connection", lambda address, *rest: dial(("127.0.0.1", address[1]), *rest))
        return urllib.request.urlopen(url, timeout=60).read()


def an_orchestrator_is_lost(stack, client):
    """It stays down, so the other takes over."""
    drill = Drill(stack, client)
    drill.begin()
    query = ["exec", "-T", "-e", "PGPASSFILE=/database-secret/pgpass", "postgres", "psql", "-h", "127.0.0.1"]
    url = stack.compose(*query, "-U", "postgres", "-Atc", HOLDER % drill.chat.id)
    [holder] = [
        container
        for container in stack.containers("orchestrator")
        if any(f"//{net['IPAddress']}:" in url for net in container.attrs["NetworkSettings"]["Networks"].values())
    ]
    holder.kill()
    assert "unknown" in drill.finish()
    drill.check_app_never_stopped()
