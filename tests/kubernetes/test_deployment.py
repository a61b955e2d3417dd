"""`kubectl apply -k deploy/kubernetes`, as docs/kubernetes.md has it, with the model scripted."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import pytest

from reflexbox.client import Client
from reflexbox.errors import Problem
from tests.support import model
from tests.support.cluster import MANIFESTS, NODE
from tests.support.machine import Machine, eventually
from tests.support.stack import REDIS_IMAGE, copy_checkout

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]

TOKEN = "a-token-for-the-test-only-0123456789"
APP = "prices = []\nprint('mean:', sum(prices) / len(prices))\n"
POSTGRES = """
pg_dropcluster --stop 17 main || true
pg_createcluster --locale C.UTF-8 17 main -o listen_addresses='*' -o fsync=off
echo 'host all all 10.244.0.0/24 scram-sha-256' >>/etc/postgresql/17/main/pg_hba.conf
pg_ctlcluster 17 main start
runuser -u postgres -- psql -c "CREATE USER reflexbox PASSWORD 'test'" -c 'CREATE DATABASE reflexbox OWNER reflexbox'
"""


def scripted_model(image, script):
    """Its pod, from the server's image, and the service before it."""
    write = 'echo "$1" >/tmp/script.json; exec python -c "$0" --host 0.0.0.0 /tmp/script.json'
    source, turns = Path(model.__file__).read_text(), json.dumps([asdict(turn) for turn in script])
    container = {"name": "model", "image": image, "command": ["sh", "-c", write, source, turns]}
    container["securityContext"] = {
        "runAsNonRoot": True,
        "runAsUser": 1000,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    metadata = {"name": "model", "labels": {"app": "model"}}
    specs = {
        "Pod": {"containers": [container], "terminationGracePeriodSeconds": 1},
        "Service": {"selector": {"app": "model"}, "ports": [{"port": 8080}]},
    }
    items = [{"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec} for kind, spec in specs.items()]
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items})


@pytest.fixture
def deployed(cluster, tmp_path):
    """A user's machine whose server is the one in the cluster."""
    checkout = copy_checkout(tmp_path / "checkout")
    cluster.push("reflexbox-server", cluster.build(checkout, f"{NODE}-server"))
    cluster.push("redis", cluster.build(checkout, REDIS_IMAGE, target="redis"))
    cluster.sh(POSTGRES)

    settings = [f"REFLEXBOX_KUBERNETES_REGISTRY={cluster.registry}", "ANTHROPIC_BASE_URL=http://model:8080"]
    settings += [f"REFLEXBOX_BASE_IMAGE={cluster.base}", f"REFLEXBOX_PUBLIC_URL=http://{cluster.address}:30099"]
    expose = [
        {"op": "add", "path": "/spec/type", "value": "NodePort"},
        {"op": "add", "path": "/spec/ports/0/nodePort", "value": 30099},
    ]
    overlay = {
        "namespace": "reflexbox",
        "resources": ["../shipped", "model.json"],
        "images": [
            {"name": name, "newName": f"{cluster.registry}/{name.rpartition('/')[2]}", "newTag": "latest"}
            for name in ("registry.example.com/team/reflexbox-server", "redis")
        ],
        "configMapGenerator": [{"name": "settings", "behavior": "merge", "literals": settings}],
        "patches": [{"target": {"kind": "Service", "name": "orchestrator"}, "patch": json.dumps(expose)}],
    }
    secrets = [f"REFLEXBOX_TOKEN={TOKEN}", "REDIS_PASSWORD=test", f"ANTHROPIC_API_KEY={model.KEY}"]
    secrets += [f"REFLEXBOX_DATABASE_URL=postgresql://reflexbox:test@{cluster.address}/reflexbox"]
    script = [model.call("get_crashes"), model.say("The list is empty.")]
    files = {f"deploy/shipped/{path.name}": path.read_text() for path in MANIFESTS.glob("*.yaml")} | {
        "deploy/shipped/secrets.env": "\n".join(secrets),
        "deploy/test/kustomization.yaml": json.dumps(overlay),
        "deploy/test/model.json": scripted_model(f"{cluster.registry}/reflexbox-server:latest", script),
    }
    cluster.copy(files)
    try:
        cluster.kubectl("apply", "-k", "/deploy/test")
        cluster.kubectl("rollout", "status", "deployment", "--timeout", "400s")
        machine = Machine(tmp_path, REFLEXBOX_URL=f"http://{cluster.address}:30099", REFLEXBOX_TOKEN=TOKEN)
        machine.api = lambda: Client(machine.env["REFLEXBOX_URL"], TOKEN)
        eventually(lambda: machine.run("ls").returncode == 0)
        yield machine
        machine.run("rm", "--all", "--force", check=True)
    finally:
        print(cluster.sh("kubectl get pods; kubectl logs -l app.kubernetes.io/name=reflexbox --prefix || true"))
        cluster.kubectl("delete", "deployment,service,pod,pvc", "--all")


def test_the_shipped_deployment_answers_a_question_and_survives_a_rollout(cluster, deployed):
    session = deployed.start({"app.py": APP}, "--shell", "app.py")
    assert session.info()["runtime"] == "kubernetes"
    assert session.exited()["exit_code"] == 1

    assert deployed.run("ask", session.id, "Why?", check=True).stdout == "The list is empty.\n"
    record = json.loads(cluster.kubectl("exec", "model", "--", "curl", "-fsS", "http://127.0.0.1:8080/requests"))
    assert "ZeroDivisionError" in model.Request(record["requests"][1]).last

    holds = 'test -e /var/run/secrets && echo account; printenv | grep -oE "^(ANTHROPIC_API_KEY|REFLEXBOX_TOKEN)" || :'
    for name, expected in {"orchestrator": "account\nREFLEXBOX_TOKEN\n", "worker": "ANTHROPIC_API_KEY\n"}.items():
        assert cluster.kubectl("exec", f"deployment/{name}", "--", "sh", "-c", holds) == expected
    assert "docker runtime is off" in deployed.run("--runtime", "docker", "app.py", cwd=session.folder).stderr
    doctor = cluster.sh("kubectl exec deployment/orchestrator -- reflexbox doctor || true")
    assert "Has every permission" in doctor and "Policy is not enforced" in doctor, doctor

    sleeper = session.sh("sleep 3600 >/dev/null 2>&1 & echo $!").strip()
    cluster.kubectl("rollout", "restart", "deployment/orchestrator")
    cluster.kubectl("rollout", "status", "deployment/orchestrator", "--timeout", "400s")

    def answer():
        with suppress(Problem):
            return session.sh(f"kill -0 {sleeper} && echo alive")

    assert eventually(answer, 120) == "alive\n"
    assert session.printed("ZeroDivisionError")
