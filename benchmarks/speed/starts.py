"""From nothing to an app's first line."""

import shlex
import shutil
import subprocess
import time

from benchmarks.speed.bench import (
    SPARES,
    Row,
    await_line,
    new_session,
    prove,
    query,
    run,
    settle,
    settle_with_spares,
    timed,
)
from reflexbox.files.folder import SETTLED_SECONDS
from tests.support.machine import REFLEXBOX, eventually

APP = "print('ready')\n"
FILES = 5000
MODULE = "def handler_{0}(request):\n    return {{'id': {0}, 'path': request.path}}\n\n\n"
EDITED = "import part_0.module_0 as edited\nprint('ready', getattr(edited, 'EDIT', 0))\n"


def remove_sessions(machine):
    api = machine.api()
    for session in api.get("/sessions"):
        api.request("DELETE", f"/sessions/{session['id']}")


def small(bench):
    warm, cold = bench.machine(SPARES), bench.machine()
    project = warm.project({"app.py": APP})
    new_session(warm.api(), APP)  # the pool follows use

    def after_a_pause(job):
        def side():
            remove_sessions(warm)
            remove_sessions(cold)
            settle(warm)
            return timed(job)

        return side

    def over_api(api):
        return lambda: await_line(api, new_session(api, APP), "ready")

    def whole_command():
        assert warm.run("app.py", cwd=project, check=True).stdout == "ready\n"

    def docker_run():
        run("docker", "run", "--rm", "-v", f"{project}:/app:ro", bench.image, "python3", "/app/app.py", says="ready")

    sides = map(after_a_pause, [docker_run, over_api(warm.api()), over_api(cold.api()), whole_command])
    rivals = {}
    if bench.rivals:
        from benchmarks.speed.rivals import starters

        rivals = starters(bench, APP)
    docker, pooled, unpooled, command, *theirs = bench.medians(11, *sides, *rivals.values())
    yield Row("New session to first log line, warm pool", pooled, docker, 0.3)
    yield Row("The same with the pool off", unpooled, docker, 0.85)
    for name, median in zip(rivals, theirs, strict=True):
        yield Row(f"The same in {name}", median, docker)
    yield Row("`reflexbox app.py` as a whole process", command, docker, 1)


def until_ready(argv, **options):
    """Milliseconds to the program's first line. What it does after that is not counted."""
    started = time.perf_counter()
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **options) as process:
        line, ended = process.stdout.readline(), time.perf_counter()
    assert line.startswith(b"ready") and process.returncode == 0, line
    return (ended - started) * 1000


def large(bench):
    machine, count = bench.machine(SPARES), bench.sized(FILES)
    files = {f"part_{n // 25}/module_{n}.py": MODULE.format(n) * 30 for n in range(count)}
    project, api = machine.project(files | {"app.py": EDITED, ".gitignore": "*.log\nbuild/\n"}), machine.api()
    unpack = [
        "docker",
        "run",
        "--rm",
        "-i",
        "-v",
        "/sandbox",
        "-w",
        "/sandbox",
        bench.image,
        "sh",
        "-c",
        "tar x; python3 app.py",
    ]

    def tar():
        remove_sessions(machine)
        for upload in machine.data.glob("installs/*/*.upload"):
            upload.unlink()
        new_session(api, APP)  # after which the pool lets go of the spares that held it
        eventually(lambda: len(query(machine, "SELECT 1 FROM spares")) == SPARES)
        remove_sessions(machine)
        settle(machine)
        return until_ready(["sh", "-c", f"tar c . | {shlex.join(unpack)}"], cwd=project)

    def start():
        settle(machine)
        return until_ready([*REFLEXBOX, "--shell", "app.py"], cwd=project, env=machine.env, stdin=subprocess.DEVNULL)

    def first():
        shutil.rmtree(machine.data / "uploads", ignore_errors=True)
        return start()

    def second():
        remove_sessions(machine)
        settle_with_spares(machine)
        return start()

    def proof():
        [session] = [each["id"] for each in api.get("/sessions")]
        api.call(session, "exec_shell", command="echo '# fixed' >> app.py")
        api.get(f"/sessions/{session}/changes")
        settle_with_spares(machine)
        return timed(prove, api, session, "grep -q fixed app.py")

    def restart():
        [session] = eventually(lambda: [each["id"] for each in api.get("/sessions") if each["linked"]])
        api.get(f"/sessions/{session}/changes")  # which waits for the baseline to be stored
        time.sleep(3)  # as a person would before an edit. The link reads the project meanwhile
        settle_with_spares(machine)
        edit = time.time_ns()
        with (project / "part_0/module_0.py").open("a") as file:
            file.write(f"EDIT = {edit}\n")

        def job():
            assert f"ready {edit}" in api.call(session, "restart_process", wait=60_000).text

        return timed(job)

    time.sleep(SETTLED_SECONDS)
    sides = tar, first, restart, second, proof
    piped, started, restarted, again, proved = bench.medians(5 if bench.scale <= 1 else 3, *sides)
    yield Row(f"Start on {count:,} files", started, piped, 2 if bench.scale <= 1 else 1.3)
    yield Row("Restart after one edit", restarted, piped, 0.5)
    yield Row("A second session on them", again, piped, 0.5 if bench.scale > 1 else None)
    yield Row("`prove_fix` of a trivial command on them", proved, piped)
