"""Projects with real dependencies, from the public indexes."""

import os
import statistics
import subprocess
import time
from functools import partial

from benchmarks.speed.bench import SPARES, Row, archive, await_line, prove, run, settle, settle_with_spares, timed
from benchmarks.speed.starts import remove_sessions
from reflexbox.images.catalog import Toolchain
from reflexbox.orchestrator.store.cache import Stock
from tests.support.machine import eventually

PINS = "pandas==2.3.3\nscipy==1.16.3\npyarrow==22.0.0\ndjango==5.2.8\n"
MORE = "httpx==0.28.1\n"
APP = "import importlib.util\nassert importlib.util.find_spec('pandas')\nprint('ready')\n"
COPIES = """
import shutil, sys, sysconfig
for number in range(int(sys.argv[1])):
    shutil.copytree(site := sysconfig.get_path("purelib"), f"{site}-{number}")
"""
TOKIO = {
    "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n\n'
    '[dependencies]\ntokio = { version = "1", features = ["full"] }\n',
    "src/main.rs": '#[tokio::main]\nasync fn main() {\n    println!("ready");\n}\n',
}
GO = {
    "go.mod": "module app\n\ngo 1.22\n",
    "main.go": 'package main\n\nimport ("fmt"; "net/http")\n\nfunc main() { fmt.Println("ready", http.StatusOK) }\n',
}


def start(api, files, project="benchmark:/project", **launch):
    """To its first line."""
    wanted = {"project": project, "launch": {"entry": "app.py"} | launch, "grants": ["shell"]}
    session = api.post("/sessions", wanted)["id"]
    api.request("PUT", f"/sessions/{session}/workspace", params={"start": True}, content=archive(files))
    await_line(api, session, "ready")
    return session


def await_warmth(machine):
    """Until the install is compiled, and both its spares have started since."""
    notes = partial(machine.data.glob, "installs/*/*.stock")
    eventually(lambda: all(Stock.model_validate_json(note.read_bytes()).warm for note in notes()), 900)
    time.sleep(3)
    settle_with_spares(machine)


def cached(bench):
    files, launch = {"app.py": APP, "requirements.txt": PINS}, {}
    if (copies := bench.sized(1) - 1) > 0:
        files["copies.py"] = COPIES
        launch = {"setup": f"uv pip install -r requirements.txt && python copies.py {copies}"}
    machine = bench.machine(SPARES, REFLEXBOX_INSTALL_CACHE_MB="20000")
    api, plain = machine.api(), machine.project({"app.py": "print('ready')"})
    first = start(api, files, **launch)
    api.call(first, "exec_shell", command="echo '# fixed' >> app.py")
    await_warmth(machine)

    def side(job):
        def turn():
            for session in api.get("/sessions"):
                if session["id"] != first:
                    api.request("DELETE", f"/sessions/{session['id']}")
            settle_with_spares(machine)
            return timed(job)

        return turn

    docker = partial(run, "docker", "run", "--rm", "-v", f"{plain}:/app:ro", bench.image, "python3", "/app/app.py")
    jobs = docker, partial(start, api, files, **launch), partial(prove, api, first, "grep -q fixed app.py")
    baseline, session, proof = bench.medians(7, *map(side, jobs))
    megabytes = api.call(first, "exec_shell", command="du -sm $REFLEXBOX_DEPS", timeout=120_000).text.split()[0]
    yield Row(f"New session with {int(megabytes):,} MB of packages, to its first line", session, baseline, 1)
    yield Row("`prove_fix` of a trivial command there", proof, baseline, 2)


def in_container(bench, image, script, files):
    """Milliseconds that a script takes in a new container with the network, its start included."""
    bundle = os.environ.get("SSL_CERT_FILE")
    trust = ["-v", f"{bundle}:/ca.pem:ro", "-e", "SSL_CERT_FILE=/ca.pem", "-e", "CARGO_HTTP_CAINFO=/ca.pem"]
    argv = ["docker", "run", "--rm", "-i", "-v", "/sandbox", "-w", "/sandbox", "-e", "HOME=/sandbox"]
    argv += [*(trust if bundle else ()), image, "sh", "-ec", f"tar x; {script}"]
    settle()
    return timed(subprocess.run, argv, input=archive(files), check=True, capture_output=True)


def first_install(bench):
    files, changed = {"app.py": APP, "requirements.txt": PINS}, []
    script = "uv venv -q; uv pip install -q -r requirements.txt; .venv/bin/python app.py"

    def ours():
        machine = bench.machine(SPARES)
        start(machine.api(), {"app.py": "print('ready')"}, "benchmark:/another")
        settle(machine)
        taken = timed(start, machine.api(), files)
        await_warmth(machine)
        changed.append(timed(start, machine.api(), files | {"requirements.txt": PINS + MORE}))
        machine.close()
        return taken

    alone, whole = bench.medians(3, partial(in_container, bench, bench.image, script, files), ours)
    yield Row("Its first session, with the install", whole, alone, 1.5)
    yield Row("A session after one more package is added", statistics.median(changed[1:]), alone)


def built_again(bench, title, language, files, command, *, from_nothing, wait):
    """The last of the `files` is the program."""
    image, machine = bench.images.ensure(Toolchain(language), bench.progress), bench.machine(SPARES)
    api = machine.api()
    sessions = [start(api, files, entry=".")]

    def second():
        remove_sessions(machine)
        wait(machine)
        return timed(lambda: sessions.append(start(api, files, entry=".")))

    def proof():
        api.call(sessions[-1], "exec_shell", command=f"sed -i s/ready/fixed/ {[*files][-1]}")
        time.sleep(2)
        wait(machine)
        return timed(prove, api, sessions[-1], f"{command} | grep fixed")

    wait(machine)
    afresh, again, proved = bench.medians(3, partial(in_container, bench, image, from_nothing, files), second, proof)
    yield Row(title, again, afresh)
    yield Row("A proof there, which builds it twice", proved, afresh)


def compiled(bench):
    title = "A second session on a small tokio project"
    return built_again(bench, title, "rust", TOKIO, "cargo run -q", from_nothing="cargo run", wait=await_warmth)


def go(bench):
    title, unseeded = "A session on a small Go server with no requirements", "/opt/toolchain/go/bin/go run ."
    return built_again(bench, title, "go", GO, "go run .", from_nothing=unseeded, wait=settle)
