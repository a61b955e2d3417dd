"""A server with several users, and a real OpenID Connect provider on loopback."""

import io
import json
import os
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path

import httpx2

from reflexbox.client import Client
from tests.support.machine import Machine, eventually

PROVIDER = ["--with", "oidc-provider-mock==0.3.4", "--with", "authlib==1.6.*"]
SERVER = b"""
import http.server, time
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello\\n")
        while self.path == "/endless":
            self.wfile.write(b"more\\n")
            time.sleep(0.05)
http.server.ThreadingHTTPServer(("127.0.0.1", 0), Page).serve_forever()
"""


class Provider:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.settings = {
            "REFLEXBOX_OIDC_ISSUER": self.url,
            "REFLEXBOX_OIDC_CLIENT_ID": "reflexbox",
            "REFLEXBOX_OIDC_CLIENT_SECRET": "a secret",
            "REFLEXBOX_OIDC_ALLOW": "@team.example",
            "REFLEXBOX_OIDC_ADMINS": "group:operators",
        }

    def knows(self, subject, **claims):
        claims = {"email": f"{subject}@team.example", "email_verified": True} | claims
        httpx2.put(f"{self.url}/users/{subject}", json=claims, trust_env=False).raise_for_status()


@contextmanager
def identity_provider():
    command = [sys.executable, "-m", "uv", "run", "--quiet", "--native-tls", "--isolated", "--no-project", *PROVIDER]
    script = ["python", "-P", "-W", "ignore", Path(__file__).with_name("oidc_provider.py")]
    env = os.environ | {"AUTHLIB_INSECURE_TRANSPORT": "1"}
    with subprocess.Popen([*command, *script], env=env, stdout=subprocess.PIPE) as process:
        try:
            yield Provider(int(process.stdout.readline()))
        finally:
            process.terminate()


class Team:
    """Sessions are plain processes, which start sooner than containers."""

    def __init__(self, folder, provider):
        self.provider = provider
        self.machine = Machine(folder, REFLEXBOX_SHARED_LOCAL_RUNTIME="true", **provider.settings)
        self.machine.run("server", "start", check=True)
        self.admin = self.machine.api()
        self.url = self.admin.url

    def add(self, name, **more):
        """A client with the new user's token, and their `name`."""
        user = Client(self.url, self.admin.post("/users", {"name": name, **more})["token"])
        user.name = name
        return user

    def session(self, owner, *, grants=(), app=None, **guests):
        """The path of a new session, shared as in `view=user`. With the source of an `app`, that is started."""
        wanted = {"runtime": "local", "grants": grants, "launch": {"entry": app and "app.py"}}
        path = f"/sessions/{owner.post('/sessions', wanted)['id']}"
        for access, guest in guests.items():
            owner.request("PUT", f"{path}/shares/{guest.name}", json={"access": access})
        if app:
            packed, member = io.BytesIO(), tarfile.TarInfo("app.py")
            member.size = len(app)
            with tarfile.open(fileobj=packed, mode="w") as archive:
                archive.addfile(member, io.BytesIO(app))
            owner.request("PUT", f"{path}/workspace", params={"start": True}, content=packed.getvalue())
        return path


@contextmanager
def logging_in(machine, url):
    """`reflexbox login`, which would wait ten minutes for a test that has failed."""
    with machine.spawn("login", url, "--no-browser") as login:
        login.stdin.close()
        try:
            yield login
        finally:
            login.kill()


def preview_host(user, session):
    return eventually(lambda: user.get(session)["ports"])[0]["preview"].split("/")[2]


def events(response):
    """Those of an open stream."""
    return (json.loads(line[6:]) for line in response if line.startswith(b"data: "))
