"""A server outside a real cluster, with only the shipped service account."""

import json
import shlex
import subprocess
from contextlib import contextmanager, suppress

import pytest

from reflexbox.errors import Problem
from reflexbox.images.builder import Images
from reflexbox.images.catalog import Toolchain
from tests.support.debugging import Debugged
from tests.support.machine import Machine, eventually
from tests.support.model import ScriptedModel, call, say

pytestmark = pytest.mark.cluster

APP = """\
import sys

def total(prices):
    return sum(prices)  # @sum

print("ready")
for line in sys.stdin:
    print("total", total(line.split()))
"""
REPRO = "echo 3 4 | python app.py | grep 'total 7'"


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def machine(cluster, model, tmp_path_factory):
    made = Machine(tmp_path_factory.mktemp("machine"), **cluster.env, **model.env)
    yield made
    made.close()


@pytest.fixture
def session(machine):
    started = machine.start({"app.py": APP}, "--write", "--shell", "--debug", "-i", "app.py")
    started.printed("ready")
    yield started
    started.remove()


def pod_of(session):
    return session.sh("cat /etc/hostname").strip()


def pods(cluster):
    found = cluster.get("pods", "--selector", "reflexbox.install")["items"]
    return {pod["metadata"]["name"]: pod for pod in found if "deletionTimestamp" not in pod["metadata"]}


def refusal(machine, *args, files=None):
    done = machine.run("--detach", *args, "app.py", cwd=machine.project({"app.py": APP} | (files or {})))
    assert done.returncode == 3, done.stderr
    return done.stderr


@contextmanager
def applied(cluster, api, kind, name, **fields):
    manifest = json.dumps({"apiVersion": api, "kind": kind, "metadata": {"name": name}, **fields})
    cluster.kubectl("apply", "-f", "-", input=manifest)
    try:
        yield
    finally:
        cluster.kubectl("delete", "-f", "-", input=manifest)


def test_a_bug_is_debugged_fixed_proved_and_applied(machine, model, session):
    debugged = Debugged(session, "app.py")
    debugged.set("sum")
    debugged.send("3 4")
    assert debugged.stop()["values"] == {"prices": "['3', '4']"}
    debugged.clear()
    debugged.run_on()
    eventually(lambda: debugged.run_on() or session.call("get_process_state").data["state"] == "exited")

    fix = call("edit_file", path="app.py", old_string="sum(prices)", new_string="sum(map(int, prices))")
    model.play([call("get_crashes"), fix, call("prove_fix", command=REPRO), say("They were strings.")])
    assert machine.run("ask", "Fix it.", cwd=session.folder, check=True).stdout == "They were strings.\n"
    _, crash, _, proof = (request.last for request in model.requests)
    assert "TypeError" in crash and "['3', '4']" in crash
    assert "PROVEN: The command fails on the baseline" in proof

    machine.run("apply", "--yes", cwd=session.folder, check=True)
    assert "map(int, prices)" in (session.folder / "app.py").read_text()


def test_a_sandbox_has_no_privilege_and_no_token(cluster, session):
    assert cluster.get("namespace", "reflexbox")["metadata"]["labels"]["pod-security.kubernetes.io/enforce"]
    status = session.sh("id -u; grep -E 'CapBnd|NoNewPrivs|Seccomp:' /proc/self/status").split()
    assert status == ["1000", "CapBnd:", "0" * 16, "NoNewPrivs:", "1", "Seccomp:", "2"]
    assert session.sh("test -e /var/run/secrets || echo none; touch /opt/x 2>&1 | grep -o Read-only").split() == [
        "none",
        "Read-only",
    ]
    limit = "cat /sys/fs/cgroup/memory.max 2>/dev/null || cat /sys/fs/cgroup/memory/memory.limit_in_bytes"
    assert int(session.sh(limit)) == 2048 << 20


def test_dependencies_are_installed_in_a_pod_of_their_own(machine):
    files = {"app.py": "import six; print('six', six.__version__)", "requirements.txt": "six==1.17.0"}
    session = machine.start(files, "app.py")
    assert session.printed("six 1.17.0", "stdout")
    session.remove()


def test_a_database_runs_in_the_pod_and_rolls_back_and_forks(machine):
    machine.run("images", "push", "python", "--with", "postgresql@16", check=True)
    files = {"app.py": "", "compose.yaml": "services: {db: {image: 'postgres:16'}}"}
    session = machine.start(files, "--shell", "--write", ".")
    session.sh("psql -h db -c 'CREATE TABLE orders AS SELECT 7'")
    session.call("checkpoint")
    fork = session.api.post(f"/sessions/{session.id}/fork")["id"]
    session.sh("psql -c 'DROP TABLE orders'")
    session.call("rollback")
    machine.run("stop", session.id, check=True)
    for each in (session.id, fork):
        assert session.api.call(each, "query_database", query="TABLE orders").data["rows"] == [["7"]]
        session.api.request("DELETE", f"/sessions/{each}")


@pytest.mark.parametrize("part", ["kube-apiserver", "kubelet"])
def test_a_restart_of_the_cluster_drops_the_stream_and_not_the_paused_app(cluster, session, part):
    debugged = Debugged(session, "app.py")
    debugged.set("sum")
    debugged.send("3 4")
    debugged.stop()
    relays = "pgrep -f 'ABSTRACT-CONNEC[T]'"
    before = session.sh(relays)

    cluster.sh(f"kill -9 $(</run/{part}.pid)")

    def reconnected():
        try:
            return (now := session.sh(relays)) != before and len(now.split()) == 1
        except Problem as problem:
            assert "connection to the sandbox was lost" in problem.message

    eventually(reconnected, 120)
    assert debugged.stop()["values"] == {"prices": "['3', '4']"}


def delete(cluster, session, pod):
    cluster.kubectl("delete", "pod", pod, "--wait=false")
    return "The sandbox's pod was deleted."


def drain(cluster, session, pod):
    eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}})
    cluster.kubectl("create", "--raw", f"/api/v1/namespaces/reflexbox/pods/{pod}/eviction", "-f", "-", input=eviction)
    return "The cluster evicted the sandbox's pod: Eviction API"


def fill_the_nodes_disk(cluster, session, pod):
    session.sh("yes $(printf %01000d) | head -c 9000000 >/proc/1/fd/1")
    return "The cluster evicted the sandbox's pod: Pod ephemeral local storage usage exceeds"


def kill_the_supervisor(cluster, session, pod):
    container = pods(cluster)[pod]["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")
    cluster.sh('ctr --namespace k8s.io task kill --signal KILL "$1"', container)
    with suppress(Problem):  # at once, while the pod still reads as running
        session.sh("true")
    session.sh("true")
    return "The sandbox's pod ended: exit code 137."


@pytest.mark.parametrize("fault", [delete, drain, fill_the_nodes_disk, kill_the_supervisor])
def test_a_session_whose_pod_is_taken_comes_back_by_itself_and_says_why(cluster, session, fault):
    session.sh("echo kept >note; chmod 600 note")
    pod = pod_of(session)
    first = pods(cluster)[pod]["metadata"]["uid"]

    reason = fault(cluster, session, pod)

    eventually(lambda: pods(cluster).get(pod, {}).get("metadata", {}).get("uid", first) != first, 180)
    assert session.printed(reason, "system")
    assert session.sh("cat note; stat -c %a note") == "kept\n600\n"
    assert session.lines() == ["ready"]
    session.call("start_process")
    eventually(lambda: session.lines() == ["ready", "ready"])


def test_a_sandbox_waits_for_a_node_and_says_so(cluster, machine):
    cluster.kubectl("cordon", "node")
    try:
        folder = machine.project({"app.py": "print('placed')"})
        run = machine.spawn("app.py", cwd=folder, stdin=subprocess.DEVNULL)
        assert any("No node can take the sandbox: 0/1 nodes" in line for line in run.stderr)
    finally:
        cluster.kubectl("uncordon", "node")
    assert run.communicate(timeout=120)[0] == "placed\n"


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("NODE_SELECTOR", "pool=none", "didn't match Pod's node affinity/selector"),
        ("STORAGE_CLASS", "none", 'no volume yet. storageclass.storage.k8s.io "none" not found'),
        ("RUNTIME_CLASS", "none", 'RuntimeClass "none" not found'),
    ],
)
def test_a_sandbox_that_cannot_be_placed_gives_the_cause_and_leaves_no_pod(cluster, new_machine, setting, value, cause):
    before = pods(cluster).keys()
    settings = {f"REFLEXBOX_KUBERNETES_{setting}": value, "REFLEXBOX_KUBERNETES_START_SECONDS": "8"}
    assert cause in refusal(new_machine(**cluster.env, **settings))
    assert pods(cluster).keys() <= before


def test_the_runtime_class_and_a_tainted_pool_are_used(cluster, new_machine):
    settings = {"REFLEXBOX_KUBERNETES_RUNTIME_CLASS": "plain", "REFLEXBOX_KUBERNETES_NODE_SELECTOR": "pool=sandboxes"}
    cluster.sh("kubectl label node node pool=sandboxes; kubectl taint node node pool=sandboxes:NoSchedule")
    try:
        with applied(cluster, "node.k8s.io/v1", "RuntimeClass", "plain", handler="runc"):
            session = new_machine(**cluster.env, **settings).start({"app.py": APP}, "--shell", "app.py")
            assert pods(cluster)[pod_of(session)]["spec"]["runtimeClassName"] == "plain"
    finally:
        cluster.sh("kubectl label node node pool-; kubectl taint node node pool-")


def test_a_missing_image_names_the_command_that_pushes_it(cluster, machine):
    said = refusal(machine, files={".python-version": "3.10"})
    assert ".python-version asks for python 3.10. The cluster cannot pull" in said
    assert f"`reflexbox images push --registry {cluster.registry} python@3.10`" in said
    assert "The node said: not found." in said


def test_a_full_quota_is_named_and_a_stopped_session_needs_no_new_claim(cluster, machine, session):
    with applied(cluster, "v1", "ResourceQuota", "few", spec={"hard": {"persistentvolumeclaims": "0"}}):
        eventually(lambda: cluster.get("quota", "few")["status"].get("used"))
        assert "The namespace's quota is used up: few, requested: persistentvolumeclaims=1" in refusal(machine)
        machine.run("stop", session.id, check=True)
        assert session.sh("ls") == "app.py\n"
    machine.run("stop", session.id, check=True)
    with applied(cluster, "v1", "ResourceQuota", "few", spec={"hard": {"pods": "0"}}):
        eventually(lambda: cluster.get("quota", "few")["status"].get("used"))
        with pytest.raises(Problem, match="quota is used up: few, requested: pods=1"):
            session.sh("ls")
    assert eventually(lambda: machine.run("call", session.id, "list_directory").returncode == 0)


def test_another_installs_sandbox_is_left_alone_until_it_is_handed_over(cluster, machine, session):
    pod = pod_of(session)
    machine.run("stop", session.id, check=True)
    cluster.kubectl("label", "pvc", pod, "reflexbox.install=old", "--overwrite")
    with pytest.raises(Problem, match="belongs to another install") as refused:
        session.sh("ls")
    cluster.sh(refused.value.message.split("`")[1])
    assert session.sh("ls") == "app.py\n"

    other = machine.start({"app.py": APP}, "--shell", "app.py")
    pod = pod_of(other)
    cluster.kubectl("label", "pvc,pod", pod, "reflexbox.install=old", "--overwrite")
    other.remove()
    assert pod in pods(cluster)
    cluster.kubectl("delete", "pod,pvc", pod)


def test_your_own_image_runs_once_it_is_pushed(cluster, machine):
    image = Images(cluster.engine, cluster.settings).ensure(Toolchain("python"), print)
    command = refusal(machine, "--image", image).split("`")[1]
    machine.run(*shlex.split(command)[1:], check=True)
    session = machine.start({"app.py": APP}, "--image", image, "app.py")
    assert session.printed("ready", "stdout")
    session.remove()


def test_the_warm_pool_hands_out_a_pod_that_ran_before(cluster, new_machine):
    machine = new_machine(**cluster.env, REFLEXBOX_WARM_SANDBOXES="1")
    before = pods(cluster).keys()
    taken = before | {pod_of(machine.start({"app.py": APP}, "--shell", "app.py"))}
    (spare,) = eventually(lambda: pods(cluster).keys() - taken)
    eventually(lambda: "socat" in cluster.sh('kubectl exec "$1" -- ps -e || true', spare))
    assert pod_of(machine.start({"app.py": APP}, "--shell", "app.py")) == spare
    machine.close()
    assert pods(cluster).keys() <= before


def test_doctor_tells_whether_a_sandbox_is_cut_off(cluster, machine):
    done = machine.run("doctor")
    assert "Kubernetes v1.34" in done.stdout and "Has every permission" in done.stdout
    assert "not enforced: a sandbox can reach other pods and be reached by them" in done.stdout
    assert done.returncode == 1

    # This node's network plugin ignores policy, so a firewall rule does what the shipped policy asks of one.
    selector = cluster.get("networkpolicy", "sandboxes")["spec"]["podSelector"]["matchLabels"]
    selected = ",".join([*map("=".join, selector.items()), "reflexbox.install=doctor"])
    eventually(lambda: not cluster.get("pods", "--selector", selected)["items"])
    doctor = machine.spawn("doctor")
    found = eventually(lambda: cluster.get("pods", "--selector", selected)["items"][:1])[0]["metadata"]["name"]
    address = eventually(lambda: cluster.get("pod", found)["status"].get("podIP"))
    rules = f"type filter hook forward priority 0; ip saddr {address} drop; ip daddr {address} drop;"
    cluster.sh("nft -f -", input=f"table ip fence {{ chain pods {{ {rules} }}; }}")
    try:
        assert "Policy is enforced" in doctor.communicate(timeout=300)[0]
        assert doctor.returncode == 0
    finally:
        cluster.sh("nft delete table ip fence")
    assert not [name for name in pods(cluster) if "until" in name]


def test_doctor_names_the_permissions_that_lack(cluster, machine):
    done = machine.run("doctor", env={"KUBECONFIG": str(cluster.kubeconfig("default"))})
    assert done.returncode == 1 and "May not get pods, create pods" in done.stdout
