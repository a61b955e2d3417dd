"""The compose stack as a user starts it, on a port and under a name of its own, with a scripted model."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

from reflexbox.client import Client
from reflexbox.images import debian
from reflexbox.images.engine import connect
from reflexbox.images.settings import ImageSettings
from reflexbox.orchestrator.runtimes.docker import INSTALL_LABEL
from tests.support import model
from tests.support.machine import free_port
from tests.support.needs import lacking, need

ROOT = Path(__file__).parents[2]
# Fixed names, so that one run finds the layers of the last.
SERVER_IMAGE, REDIS_IMAGE, TEAM_IMAGE = "reflexbox-test-server", "reflexbox-redis", "reflexbox-team"
PRINT_INSTALL = """
import os, sqlalchemy
url = os.environ.get("REFLEXBOX_DATABASE_URL", "sqlite:////data/reflexbox.db")
print(sqlalchemy.create_engine(url).connect().exec_driver_sql("SELECT id FROM install").scalar())
"""


def copy_checkout(target):
    """The files that git would keep, edits included."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)
    return target


def compose_command():
    """Compose 2 or later, as a plug-in or alone."""
    alone = [shutil.which("docker-compose", path=folder) for folder in os.get_exec_path()]
    for command in (["docker", "compose"], *([path] for path in alone if path)):
        if shutil.which(command[0]):
            version = subprocess.run([*command, "version", "--short"], capture_output=True, text=True)
            if version.returncode == 0 and not version.stdout.startswith("1."):
                return command
    return lacking("Docker Compose 2 or later is not installed")


class Stack:
    """With `team`, compose.team.yaml is laid over it, and the port is the proxy's."""

    def __init__(self, folder, engine, team=False):
        self.folder, self.engine, self.team = copy_checkout(folder), engine, team
        self.project, self.port = f"reflexbox-test-{uuid.uuid4().hex[:8]}", free_port()
        (self.folder / "reflexbox.env").write_text("REFLEXBOX_WARM_SANDBOXES=0\n")
        self._command, self._sandbox_filter = compose_command(), None
        self.env = {name: value for name, value in os.environ.items() if name.startswith("DOCKER_")}
        self.env |= {"PATH": os.environ["PATH"], "HOME": str(folder), "COMPOSE_PROJECT_NAME": self.project}
        self.env |= {"REFLEXBOX_PORT": str(self.port)}
        self.env |= {"ANTHROPIC_API_KEY": model.KEY, "ANTHROPIC_BASE_URL": "http://model:8080"}
        if team:
            self.env |= {
                "COMPOSE_FILE": "compose.yaml:compose.team.yaml:compose.override.yaml",
                "REFLEXBOX_DOMAIN": "localhost",
                "REFLEXBOX_HTTPS_PORT": f"127.0.0.1:{self.port}",
                "REFLEXBOX_PUBLIC_URL": f"https://localhost:{self.port}",
            }
        self._build()

    def compose(self, *arguments, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        done = subprocess.run([*self._command, *arguments], cwd=self.folder, env=self.env, text=True, **streams)
        assert done.returncode == 0, (done.stdout or "")[-3000:] + done.stderr[-3000:]
        return done.stdout

    def containers(self, service):
        labels = [f"com.docker.compose.project={self.project}", f"com.docker.compose.service={service}"]
        return self.engine.containers.list(filters={"label": labels}, ignore_removed=True)

    def login_link(self):
        """The address and the token of the link that the stack printed."""
        return re.findall(r"(https?://\S+)/#token=([\w-]+)", self.compose("logs", "orchestrator"))[-1]

    def client(self):
        return Client(*self.login_link())

    def play(self, script):
        """Start the model afresh, on a list of turns."""
        (self.folder / "model" / "script.json").write_text(json.dumps([asdict(turn) for turn in script]))
        self.compose("up", "--wait", "--no-deps", "--force-recreate", "--timeout", "0", "model")

    def model_record(self):
        """The requests that the model accepted, and its reasons for rejecting others."""
        record = json.loads(self.compose("exec", "-T", "model", "curl", "-fsS", "http://127.0.0.1:8080/requests"))
        return [model.Request(request) for request in record["requests"]], record["rejections"]

    def up(self, *options):
        self.compose("up", "--no-build", "--wait", "--wait-timeout", "240", *options)
        install = self.compose("exec", "-T", "orchestrator", "python", "-c", PRINT_INSTALL).strip()
        self._sandbox_filter = {"label": f"{INSTALL_LABEL}={install}"}

    def sandboxes(self):
        return self.engine.containers.list(all=True, filters=self._sandbox_filter, ignore_removed=True)

    def down(self):
        self.compose("down", "--volumes", "--timeout", "0")
        if self._sandbox_filter:
            for container in self.sandboxes():
                container.remove(force=True)
            for volume in self.engine.volumes.list(filters=self._sandbox_filter):
                volume.remove()

    def _build(self):
        with Path(tempfile.gettempdir(), f"{SERVER_IMAGE}.lock").open("w") as lock:
            self._add_model()
            self._fit_this_machine()
            fcntl.flock(lock, fcntl.LOCK_EX)  # a stack that waits finds the layers of the other
            self.compose("build", "orchestrator")

    def _fit_this_machine(self):
        """What `make up` does: trust the machine's certificates, and do without a registry."""
        settings = ImageSettings.load()
        if certificates := settings.certificates():
            (self.folder / "ca-bundle.pem").write_bytes(certificates)
        if debian.exists(self.engine, debian.BOOTSTRAPPED):
            self.env |= {"REFLEXBOX_BASE_IMAGE": debian.BOOTSTRAPPED, "REFLEXBOX_REDIS_IMAGE": REDIS_IMAGE}
            build = partial(self.engine.images.build, buildargs={"BASE_IMAGE": debian.BOOTSTRAPPED}, rm=True)
            if self.team:
                build(path=str(self.folder / "deploy/compose"), tag=TEAM_IMAGE)
                self.env |= {"REFLEXBOX_POSTGRES_IMAGE": TEAM_IMAGE, "REFLEXBOX_CADDY_IMAGE": TEAM_IMAGE}
            build(path=str(self.folder), target="redis", tag=REDIS_IMAGE)

    def _add_model(self):
        (self.folder / "model").mkdir()
        (self.folder / "model" / "script.json").write_text("[]")
        shutil.copy(model.__file__, self.folder / "model")
        ours = {"image": SERVER_IMAGE}
        scripted = {
            "pull_policy": "never",
            "command": ["python", "/model/model.py", "--host", "0.0.0.0", "/model/script.json"],
            "volumes": ["./model:/model:ro"],
            "healthcheck": {
                "test": ["CMD", "curl", "-fs", "http://127.0.0.1:8080/requests"],
                "interval": "2s",
            },
        }
        services = {"orchestrator": ours, "worker": ours, "model": ours | scripted}
        (self.folder / "compose.override.yaml").write_text(json.dumps({"services": services}))


@contextmanager
def new_stack(folder, **options):
    """Built, but not yet up."""
    need("docker")
    with closing(connect()) as engine:
        stack = Stack(folder, engine, **options)
        try:
            yield stack
        except BaseException:
            print(stack.compose("logs", "--tail", "60"))
            raise
        finally:
            stack.down()
