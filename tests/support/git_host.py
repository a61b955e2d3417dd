"""Serves a folder as a git repository, over git's smart HTTP protocol, on loopback."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

GREETING = b"001e# service=git-upload-pack\n0000"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(
            "advertisement", GREETING + self.server.git("upload-pack", "--stateless-rpc", "--advertise-refs", ".")
        )

    def do_POST(self):
        asked = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer("result", self.server.git("upload-pack", "--stateless-rpc", ".", input=asked))

    def answer(self, kind, body):
        self.send_response(200 if self.path.startswith("/app.git/") else 404)
        self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class GitHost(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def git(self, *args, input=b""):
        # A shallow fetch's first round ends with a failure status, by design.
        argv = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *args]
        return subprocess.run(argv, cwd=self.folder, input=input, capture_output=True).stdout

    def publish(self, folder, branch):
        """Returns the repository's URL."""
        self.folder = folder
        for args in (("init", "-b", branch), ("add", "-A"), ("commit", "-m", "First")):
            self.git(*args)
        return f"http://{self.address}/app.git"

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
