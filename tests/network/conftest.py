import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Recording(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"outside {self.path}".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def outside():
    """Makes web servers on this machine's loopback. Each has a `port`, and the paths that it has `seen`."""
    made = []

    def make():
        server = ThreadingHTTPServer(("127.0.0.1", 0), Recording)
        server.seen, server.port = [], server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        made.append(server)
        return server

    yield make
    for server in made:
        server.shutdown()
        server.server_close()
