"""Previews, published ports and the tools that talk to the app, on both runtimes."""

import json
import os
import socket
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from reflexbox.errors import Problem
from reflexbox.orchestrator.sessions.previews import preview_link, read_claim
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.tables import SessionRow
from tests.support.machine import eventually, free_port
from tests.support.needs import need

APP = {"app.py": Path(__file__).with_name("app.py").read_bytes()}


@pytest.fixture(scope="module", params=["docker", "local"])
def web(request, machine):
    if request.param == "docker":
        need("docker")
    port, published = free_port(), free_port()
    flags = ["--runtime", request.param, "--publish", f"{published}:{port}", "--publish", port]
    session = machine.start(APP, *flags, "app.py", "--", port)
    session.port, session.published = port, published
    assert session.text("wait_for", port=port) == f"Port {port} is open."
    session.preview = urlsplit(eventually(lambda: session.info()["ports"])[0]["preview"])
    yield session
    session.remove()


def visit(web, path, method="GET", body=None, host=None):
    """As a browser does, which takes every name under localhost for loopback."""
    connection = HTTPConnection("127.0.0.1", web.preview.port, timeout=60)
    connection.request(method, path, body, {"Host": host or web.preview.netloc})
    return connection.getresponse()


def test_only_the_apps_port_is_noticed_and_its_link_is_logged(web):
    assert [each["port"] for each in web.info()["ports"]] == [web.port]
    assert web.printed(f"Port {web.port} is open").endswith(web.preview.geturl())


def test_a_preview_is_the_app_alone(web):
    response = visit(web, "/api/v1/sessions?a=%2F%20")
    seen = json.load(response)
    assert seen["path"] == "/api/v1/sessions?a=%2F%20"
    assert seen["headers"]["host"] == web.preview.netloc
    assert web.api.token not in str(seen)
    assert response.headers.get_all("set-cookie") == ["a=1", "b=2"]
    assert "content-security-policy" not in response.headers


def test_a_preview_link_cannot_be_guessed_or_moved_to_another_port(web):
    label, rest = web.preview.netloc.split(".", 1)
    for guess in (label[:-32] + "0" * 32, label.replace(f"{web.port}-", f"{web.published}-", 1)):
        assert visit(web, "/", host=f"{guess}.{rest}").status == 404


def test_a_previewed_page_cannot_call_the_api(web):
    connection = HTTPConnection("127.0.0.1", web.preview.port)
    headers = {"Origin": f"http://{web.preview.netloc}", "Authorization": f"Bearer {web.api.token}"}
    connection.request("GET", "/api/v1/sessions", headers=headers)
    assert connection.getresponse().status == 403


def test_bodies_stream_both_ways(web):
    stream = visit(web, "/stream")
    assert stream.readline() == b"first\n"
    visit(web, "/release").read()
    assert json.load(stream)["path"] == "/stream"
    large = os.urandom(9 * 2**20)  # past the API's own limit
    assert visit(web, "/", "POST", large).read() == large


def test_a_websocket_keeps_its_protocol_its_messages_and_its_close_code(web):
    for message in ("é", b"\0\xff"):
        sock = socket.create_connection(("127.0.0.1", web.preview.port))
        with connect(f"ws://{web.preview.netloc}/socket", sock=sock, subprotocols=["hmr"]) as page:
            page.send(message)
            assert (page.subprotocol, page.recv()) == ("hmr", message)
            with pytest.raises(ConnectionClosed, match="4001"):
                page.recv()


def test_a_published_port_answers_after_the_visitor_has_finished_sending(web):
    body = os.urandom(2**20)
    for port in (web.published, web.port):
        with socket.create_connection(("127.0.0.1", port), timeout=60) as visitor:
            visitor.sendall(b"POST / HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(body) + body)
            visitor.shutdown(socket.SHUT_WR)
            assert visitor.makefile("rb").read().endswith(body)


def test_http_request_reaches_the_app_and_nothing_else(web, outside):
    reply = web.call("http_request", url="/a b?q=é", headers={"X-Try": "1"})
    seen = json.loads(reply.data["body"])
    assert (seen["path"], seen["headers"]["x-try"]) == ("/a%20b?q=%C3%A9", "1")
    assert reply.text.startswith("200 OK\n")
    assert web.call("http_request", url=f"http://localhost:{web.port}/", method="HEAD").data["complete"]

    host = outside()
    for arguments, said in (
        ({"port": host.port}, "not listening"),
        ({"url": "http://app.invalid/"}, "only the app"),
        ({"headers": {"X": "1\r\nY: 2"}}, "not a valid request"),
        ({"method": "POST"}, "write grant"),
        ({"headers": {"X-HTTP-Method-Override": "DELETE"}}, "write grant"),
    ):
        with pytest.raises(Problem, match=said):
            web.call("http_request", **arguments)
    assert host.seen == []

    web.api.request("PATCH", f"/sessions/{web.id}", json={"grants": ["write"]})
    assert web.call("http_request", method="POST", body={"a": 1}).data["body"] == '{"a": 1}'
    assert web.call("http_request", method="POST", body="x" * 2**20).text.endswith("bytes.]")


def test_http_request_takes_the_port_that_the_command_names_and_folds_a_crashs_page(start):
    app = """
        import http.server, logging, socket, sys
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                try:
                    1 / 0
                except ArithmeticError:
                    logging.exception("no")
                self.send_response(500)
                self.end_headers()
                plain, page = b"Traceback (most recent call last):", b"<!doctype html>\\n<title>No &amp; never</title>"
                self.wfile.write((plain if self.path == "/plain" else page) + b"<p>frame" * 900)
        metrics = socket.create_server(("", 7000))
        http.server.HTTPServer(("", int(sys.argv[1])), Handler).serve_forever()
    """
    session = start({"app.py": app}, "app.py", "--", 8000)
    session.call("wait_for", port=8000)
    reply = session.call("http_request")
    assert "bytes, titled: No & never]" in reply.text and "ZeroDivisionError" in reply.text
    assert "<p>frame" not in reply.text and reply.data["body"].count("<p>frame") == 900
    assert "bytes, titled: Traceback]" in session.text("http_request", url="/plain")


def test_waits(web):
    assert web.text("wait_for", pattern=r"^ready to \w+$").endswith("Ready to serve")
    assert "still running" in web.text("wait_for", pattern="Started", timeout=50)  # our own note is not the app's
    assert "No line matched" in web.text("wait_for", pattern="Ready", after=10**6, timeout=0)
    assert f"Open ports: {web.port}." in web.text("wait_for", port=1, timeout=0)
    for arguments, said in (({}, "Say what"), ({"pattern": "("}, "Check the pattern")):
        with pytest.raises(Problem, match=said):
            web.call("wait_for", **arguments)

    with pytest.raises(Problem, match="closed early"):
        web.call("http_request", url="/die")
    assert "exited with code 7" in web.text("wait_for", exit=True)
    assert web.call("wait_for", pattern="never").data["outcome"] == "exit"
    eventually(lambda: web.info()["ports"] == [])
    assert visit(web, "/").status == 503

    web.call("restart_process", wait=0)
    assert web.call("wait_for", port=web.port).data["outcome"] == "port"
    assert visit(web, "/").status == 200


def test_a_team_server_has_links_only_with_a_domain_for_them():
    row = SessionRow(id="abc123", preview_key="key")
    assert preview_link(ServerSettings(public_url="https://box.example.com"), row, 80) is None
    settings = ServerSettings(public_url="https://box.example.com", preview_domain="*.Apps.example.net")
    link = urlsplit(preview_link(settings, row, 80))
    assert (link.scheme, link.netloc.partition(".")[2]) == ("https", "apps.example.net")
    assert read_claim(settings, link.netloc).holds_for(row)
    assert not read_claim(settings, link.netloc).holds_for(SessionRow(id="abc123", preview_key="another"))
    fork = SessionRow(id="def456", preview_key="key")
    assert not read_claim(settings, link.netloc.replace(row.id, fork.id)).holds_for(fork)


def test_a_command_that_hits_a_breakpoint_of_the_apps_ends_in_the_log(start):
    session = start(APP, "--shell", "--debug", "app.py", "--", 8000)
    line = APP["app.py"].decode().splitlines().index("        self.send_response(200)") + 1
    session.call("wait_for", port=8000)
    session.call("debug_set_breakpoint", file="app.py", line=line)
    command = "curl -so /dev/null -w 'got %{http_code}' localhost:8000; exit 3"
    assert "goes on in the background" in session.text("exec_shell", command=command)
    session.call("debug_resume", wait=0)
    session.printed("exited with code 3")
    assert "got 200" in session.lines("all")


def test_a_request_that_hits_a_breakpoint_returns_the_stop_and_stays_open(start):
    session = start(APP, "--debug", "app.py", "--", 8000)
    line = APP["app.py"].decode().splitlines().index("        self.send_response(200)") + 1
    session.call("wait_for", port=8000)
    session.call("debug_set_breakpoint", file="app.py", line=line)

    assert f"app.py:{line}" in session.text("http_request", url="/slow")
    for condition in ({"stop": True}, {"pattern": "never"}, {"exit": True}):
        reply = session.call("wait_for", **condition)
        assert reply.data["outcome"] == "stop"
        assert f"app.py:{line}" in reply.text
    assert reply.data["ports"] == [8000]

    session.call("debug_resume", wait=0)
    session.printed('GET /slow was answered: 200 OK {"path": "/slow"')
