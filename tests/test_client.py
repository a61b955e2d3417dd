import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from reflexbox.client import Client


class Ports(BaseHTTPRequestHandler):
    """Answers with the caller's port. After /last it hangs up, without having said that it would."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = str(self.client_address[1]).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        self.close_connection = self.path.endswith("/last")


class Server(ThreadingHTTPServer):
    hung_up = threading.Event()

    def shutdown_request(self, request):
        super().shutdown_request(request)
        self.hung_up.set()


def test_a_connection_is_used_again_unless_it_was_closed_or_not_read_to_its_end(monkeypatch):
    monkeypatch.setattr("reflexbox.client.REUSE_SECONDS", 600)
    with Server(("127.0.0.1", 0), Ports) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        client = Client(f"http://127.0.0.1:{server.server_port}", "token")
        first = client.get("/")
        assert client.get("/last") == first
        assert server.hung_up.wait(60)
        second = client.get("/")
        with client.open("GET", "/"):
            beside = client.get("/")
        assert len({first, second, beside}) == 3
        assert client.get("/") == beside
        server.shutdown()
