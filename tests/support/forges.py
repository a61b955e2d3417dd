"""A repository with a bare remote, and a server that answers the real `gh` and `glab` as their forges do."""

import io
import json
import subprocess
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import ThreadingUnixStreamServer

from tests.support.machine import write_files


def git(folder, *args):
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(["git", *args], cwd=folder, env=env, capture_output=True, check=True).stdout.decode()


def committed(folder):
    git(folder, "init", "-b", "trunk")
    git(folder, "config", "user.name", "Test User")
    git(folder, "config", "user.email", "user@example.com")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "First")
    return folder


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if "/actions/" in self.path:
            return self.answer(200, self.of_the_run(self.path.partition("?")[0].rpartition("/")[2]))
        project = {
            "id": 1,
            "path_with_namespace": "acme/shop",
            "default_branch": "trunk",
            "merge_requests_enabled": True,
        }
        project |= {"merge_requests_access_level": "enabled", "namespace": {"full_path": "acme"}, "path": "shop"}
        return self.answer(200, project)

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.forge.refusing:
            return self.answer(403, {"message": "Not allowed"})
        if "merge_requests" in self.path:
            self.opened(asked, "source_branch", "target_branch", "description")
            return self.answer(201, {"id": 1, "iid": 1, "web_url": self.server.forge.address, "state": "opened"})
        if "createPullRequest" in asked["query"]:
            self.opened(asked["variables"]["input"], "headRefName", "baseRefName", "body")
            made = {"pullRequest": {"id": "1", "url": self.server.forge.address}}
            return self.answer(200, {"data": {"createPullRequest": made}})
        found = {"id": "1", "name": "shop", "owner": {"login": "acme"}, "defaultBranchRef": {"name": "trunk"}}
        return self.answer(200, {"data": {"repository": found | {"pullRequests": {"nodes": []}}}})

    def of_the_run(self, part):
        failed = {"id": 7, "name": "test", "number": 1, "status": "completed", "conclusion": "failure"}
        if part != "logs":
            jobs_url = "http://api.github.localhost/repos/acme/shop/actions/runs/7/jobs"
            return failed | {"workflow_id": 1, "jobs_url": jobs_url, "jobs": [failed | {"steps": [failed]}]}
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as logs:
            lines = self.server.forge.log.splitlines(keepends=True)
            logs.writestr("test/1_test.txt", b"".join(b"2026-01-02T03:04:05.6789012Z " + line for line in lines))
        return archive.getvalue()

    def opened(self, asked, head, base, body):
        request = {"head": asked[head], "base": asked[base], "title": asked["title"], "body": asked[body]}
        self.server.forge.requests.append(request)

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/zip" if isinstance(body, bytes) else "application/json")
        self.send_header(
            "Content-Length", str(len(data := body if isinstance(body, bytes) else json.dumps(body).encode()))
        )
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Forge:
    """Each program is set to send all its requests here, and a push goes to a folder."""

    def __init__(self, program, folder):
        self.requests, self.refusing, self.bare = [], False, folder / "remote.git"
        self.log = b""
        self._host = "github.localhost" if program == "gh" else "gitlab.localhost"
        self.address = f"http://{self._host}/acme/shop/pull/1"
        if program == "gh":
            self._server = ThreadingUnixStreamServer(str(folder / "api"), Handler)
            config = f"version: 1\nhttp_unix_socket: {folder / 'api'}\n"
        else:
            self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
            host = f"{{token: made-up, api_protocol: http, api_host: '127.0.0.1:{self._server.server_port}'}}"
            config = f"check_update: false\ntelemetry: false\nhost: {self._host}\nhosts:\n  {self._host}: {host}\n"
        (write_files(folder / "config", {"config.yml": config}) / "config.yml").chmod(0o600)
        self.env = dict.fromkeys(("GH_CONFIG_DIR", "GLAB_CONFIG_DIR"), str(folder / "config"))
        self.env |= {"GH_TOKEN": "made-up", "GH_HOST": self._host, "GH_NO_UPDATE_NOTIFIER": "1", "DO_NOT_TRACK": "1"}
        self._server.forge = self
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def host(self, project):
        git(project, "init", "--bare", self.bare)
        git(project, "remote", "add", "origin", f"http://{self._host}/acme/shop.git")
        git(project, "config", "remote.origin.pushurl", self.bare)
        git(project, "push", "-u", "origin", "trunk")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
