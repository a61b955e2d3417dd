"""A real Kubernetes node in a container, on a network with no way out, with a registry that `images push` fills.

With KEEP_CLUSTER=1 it is left running, and the next run uses it again.
"""

import io
import json
import os
import shutil
import subprocess
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from docker.errors import NotFound

from reflexbox.images import debian, publishing, snapshot
from reflexbox.images.engine import connect
from reflexbox.images.settings import ImageSettings
from tests.support.machine import Machine, eventually, free_port
from tests.support.needs import need

ROOT = Path(__file__).parents[2]
NODE = "reflexbox-test-node"
"""The name of its image, its network and its container."""
REGISTRY = "reflexbox-test-registry"
REGISTRY_CONFIG = (
    "{version: 0.1, storage: {filesystem: {rootdirectory: /var/lib/docker-registry}}, http: {addr: ':5000'}}"
)
MANIFESTS = ROOT / "deploy" / "kubernetes"


class Cluster:
    def __init__(self, folder, engine):
        self.folder, self.engine = folder, engine
        self.settings = ImageSettings.load()
        self.base = debian.find(engine, self.settings) or self.settings.base_image

    def up(self):
        try:
            self.node = self.engine.containers.get(NODE)
        except NotFound:
            self._build()
            self._start()
        self.address = self.node.attrs["NetworkSettings"]["Networks"][NODE]["IPAddress"]
        self.registry = f"127.0.0.1:{self.sh('echo $REGISTRY_PORT').strip()}"
        self.push("pause", self._pause_image())
        Machine(self.folder / "pusher").run("images", "push", "--registry", self.registry, "python", check=True)
        eventually(lambda: self.node.exec_run("kubectl get storageclass folders").exit_code == 0, 180)
        eventually(lambda: " Ready " in self.kubectl("get", "nodes"), 180)
        for name in ("namespace", "access", "network"):
            self.kubectl("apply", "-f", "-", input=(MANIFESTS / f"{name}.yaml").read_text())
        self.env = {
            "KUBECONFIG": str(self.kubeconfig("orchestrator")),
            "REFLEXBOX_RUNTIME": "kubernetes",
            "REFLEXBOX_KUBERNETES_REGISTRY": self.registry,
        }
        """For a server outside the cluster that has only the shipped service account."""

    def down(self):
        for name in (NODE, REGISTRY):
            with suppress(NotFound):
                self.engine.api.remove_container(name, force=True, v=True)
        with suppress(NotFound):
            self.engine.api.remove_network(NODE)

    def sh(self, script, *arguments, input=""):
        """Run a script on the node."""
        command = ["docker", "exec", "--interactive", NODE, "bash", "-ec", script, "-", *arguments]
        done = subprocess.run(command, input=input, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def kubectl(self, *arguments, input=""):
        """As the cluster's administrator, in the shipped namespace."""
        return self.sh('kubectl "$@"', *arguments, input=input)

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "--output", "json"))

    def copy(self, files):
        self.node.put_archive("/", snapshot.archive({name: text.encode() for name, text in files.items()}))

    def push(self, name, image):
        publishing.push(self.engine, image, f"{self.registry}/{name}:latest")

    def kubeconfig(self, account):
        token = eventually(lambda: self.sh('kubectl create token "$1" --duration 24h || true', account)).strip()
        (self.folder / "ca.crt").write_text(self.sh("cat /etc/kubernetes/ca.crt"))
        server = {"server": f"https://{self.address}:6443", "certificate-authority": "ca.crt"}
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "reflexbox"}}],
            "current-context": "test",
        }
        (path := self.folder / f"{account}.kubeconfig").write_text(json.dumps(config))
        return path

    def build(self, folder, tag, **options):
        if certificates := self.settings.certificates():
            (folder / "ca-bundle.pem").write_bytes(certificates)
        arguments = {"BASE_IMAGE": self.base, "CONDA_CHANNEL": self.settings.conda_channel}
        self.engine.images.build(path=str(folder), tag=tag, buildargs=arguments, rm=True, forcerm=True, **options)
        return tag

    def _build(self):
        context = shutil.copytree(ROOT / "tests" / "kubernetes" / "node", self.folder / "node")
        shutil.copy(ROOT / "reflexbox" / "images" / "recipes" / "conda.py", context)
        self.build(context, NODE)

    def _pause_image(self):
        recipe = f'FROM {self.base}\nENTRYPOINT ["bash", "-c", "trap exit TERM; sleep infinity & wait"]'
        return self.engine.images.build(fileobj=io.BytesIO(recipe.encode()), tag=f"{NODE}-pause", rm=True)[0].id

    def _start(self):
        self.down()
        network, port = self.engine.networks.create(NODE, internal=True), free_port()
        # Docker pushes to it on this machine's loopback, and the node finds it under the same name on its own.
        serve = ["sh", "-c", 'echo "$0" >/tmp/config.yml; exec docker-registry serve /tmp/config.yml', REGISTRY_CONFIG]
        registry = self.engine.containers.run(
            NODE,
            serve,
            name=REGISTRY,
            detach=True,
            cap_drop=["ALL"],
            user="docker-registry",
            ports={5000: ("127.0.0.1", port)},
        )
        network.connect(registry)
        self.node = self.engine.containers.run(
            NODE,
            ["bash", "-c", (ROOT / "tests" / "kubernetes" / "node" / "start.sh").read_text()],
            name=NODE,
            hostname="node",
            detach=True,
            init=True,
            network=NODE,
            environment={"REGISTRY": REGISTRY, "REGISTRY_PORT": port},
            cap_add=["SYS_ADMIN", "NET_ADMIN", "SYS_PTRACE"],
            security_opt=["seccomp=unconfined", "apparmor=unconfined"],
            cgroupns="private",
            volumes=["/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods", "/tmp/hostpath_pv"],
        )
        self.node.reload()


@contextmanager
def running_cluster(folder):
    need("docker")
    with closing(connect()) as engine:
        cluster, keep = Cluster(folder, engine), os.environ.get("KEEP_CLUSTER")
        try:
            if not keep:
                cluster.down()  # what a killed run left
            cluster.up()
            yield cluster
        finally:
            if not keep:
                cluster.down()
