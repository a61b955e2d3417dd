"""A user's machine of the test's own: a temporary HOME, a clean environment, and the real command line."""

import json
import os
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import closing, suppress
from pathlib import Path

import docker

from reflexbox.client import Client
from reflexbox.orchestrator.runtimes.docker_storage import Storage

INHERITED = ("PATH", "SSL_CERT_FILE", "DOCKER_HOST", "DOCKER_CONFIG", "PYENV_ROOT", "PYTHONPYCACHEPREFIX")
REFLEXBOX = [sys.executable, "-P", "-m", "reflexbox"]
START_MS = 6000
"""The timeout of a command that must first reach its hang. Beside a compiler, Node alone has taken 2 s to start."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(probe, seconds=60):
    """The first true value that `probe` returns."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds} s"
        time.sleep(0.05)
    return value


def write_files(folder, files):
    """Text is dedented; bytes are written as they are."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
    return Path(folder)


class Machine:
    seconds = 800
    """How long one command may take."""
    program = REFLEXBOX

    def __init__(self, folder, **env):
        self.home = Path(folder) / "home"
        self.home.mkdir(parents=True)
        self.data = self.home / "data"
        self.env = {name: os.environ[name] for name in INHERITED if name in os.environ} | {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "REFLEXBOX_DATA_DIR": str(self.data),
            "REFLEXBOX_PORT": str(free_port()),
            "REFLEXBOX_WARM_SANDBOXES": "0",  # spares that no test claims would only take the machine's time
            "ANTHROPIC_API_KEY": "test-key",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{free_port()}",
            **env,
        }
        self._projects = 0

    def run(self, *args, cwd=None, input="", env=None, check=False):
        """Run `reflexbox ARGS` to its end."""
        done = subprocess.run(
            [*self.program, *map(str, args)],
            cwd=cwd or self.home,
            env=self.env | (env or {}),
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=self.seconds,
        )
        assert "Traceback" not in done.stderr or "reflexbox/cli" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def spawn(self, *args, cwd=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*self.program, *map(str, args)],
            cwd=cwd or self.home,
            env=self.env,
            encoding="utf-8",
            **pipes | options,
        )

    def project(self, files):
        self._projects += 1
        return write_files(self.home / f"project {self._projects} é", files)

    def start(self, files, *args):
        """Start a project (its files, or its folder) with `reflexbox --detach ARGS`."""
        folder = files if isinstance(files, Path) else self.project(files)
        done = self.run("--detach", "--json", *args, cwd=folder, check=True)
        return Session(self, json.loads(done.stdout), folder)

    def api(self):
        """A client of the local server, which must be running."""
        address = json.loads((self.data / "server.json").read_text())
        return Client(address["url"], address["token"])

    def close(self):
        if (self.data / "reflexbox.db").exists():
            self.run("rm", "--all", "--force", "--purge")
            self.run("server", "stop")
            remove_bases(self.data)


def remove_bases(data):
    """The cached installs that are Docker volumes."""
    bases = {base for note in data.glob("installs/*/*.stock") for base in json.loads(note.read_text())["layers"]}
    if bases:
        with closing(docker.from_env()) as client:
            storage = Storage(client, "")
            for base in bases:
                storage.remove(base)


class Session:
    def __init__(self, machine, started, folder):
        self.machine, self.folder = machine, folder
        self.id, self.url = started["id"], started["url"]
        self.api = machine.api()

    def call(self, tool, /, **arguments):
        return self.api.call(self.id, tool, **arguments)

    def text(self, tool, /, **arguments):
        return self.call(tool, **arguments).text

    def info(self):
        return self.api.get(f"/sessions/{self.id}")

    def sh(self, command, **arguments):
        """The stdout of a command that must succeed."""
        reply = self.call("exec_shell", command=command, **arguments)
        assert reply.data["exit_code"] == 0, reply.text
        return reply.data["stdout"]

    def lines(self, type="stdout"):
        page = self.api.get(f"/sessions/{self.id}/logs", count=20_000, type=type)
        return [line for batch in page["batches"] for line in batch["lines"]]

    def printed(self, text, type="all"):
        """Wait for a log line that holds `text`, and return it."""
        with suppress(AssertionError):
            return eventually(lambda: next((line for line in self.lines(type) if text in line), None))
        raise AssertionError(f"{text!r} is not in the log: {self.lines('all')[-40:]}")

    def exited(self):
        """Wait for the app to end, and return its state."""
        return eventually(lambda: (app := self.call("get_process_state").data)["state"] == "exited" and app)

    def remove(self):
        self.api.request("DELETE", f"/sessions/{self.id}")
