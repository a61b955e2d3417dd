"""Worker threads and processes, which is where most test runners and pools run a project's code."""

import pytest

from tests.support.diagnoses import places

PROJECT = {
    "jobs.js": """
        exports.rate = (tier) => {
          if (tier === "tin") return 0;
          return 1;
        };
        exports.crawl = () => {
          const seen = [];
          while (seen.length < 60_000) if (!seen.includes(seen.length)) seen.push(seen.length);
        };
        {
          const pages = [];
          exports.keep = () => {
            while (pages.length < 200) pages.push(Array.from({ length: 500 }, (_, id) => ({ id })));
          };
        }
        exports.wait = async (name) => {
          await new Promise((resolve) => { exports.wake = resolve; });
          return name;
        };
        exports.spin = (name) => {
          while (name.length) name = name.trim();
        };
        exports.count = (tier) => {
          for (let total = 0; total < 5; ) {
            total += exports.rate(tier);
          }
        };
    """,
    "worker.js": """
        const port = require("node:worker_threads").parentPort ?? process;
        port.on("message", async (job) => {
          try { JSON.parse("{"); } catch {} // V8 pauses here, and must go on
          const result = await require("./jobs.js")[job]("tin");
          (port.postMessage ?? port.send).call(port, result ?? 0);
        });
    """,
    "pool.js": """
        const [, , kind, job] = process.argv;
        const { Worker } = require("node:worker_threads");
        const worker = kind === "fork" ? require("node:child_process").fork("worker.js") : new Worker("./worker.js");
        const endings = { fork: () => worker.kill("SIGKILL"), thread: () => worker.terminate(), exit: process.exit };
        worker.on("message", () => endings[kind]());
        (worker.postMessage ?? worker.send).call(worker, job);
    """,
    "app.js": """
        const worker = new (require("node:worker_threads").Worker)("./worker.js");
        worker.once("message", () => console.log("ready")).postMessage("rate");
        require("node:http").createServer(({ url }, response) => {
          worker.once("message", () => response.end()).postMessage(url.slice(1));
        }).listen(8000);
    """,
    # As Vitest does: the file is compiled in memory, and its map puts each line five further down.
    "memory.js": """
        const map = JSON.stringify({ version: 3, sources: ["typed.ts"], mappings: "AAKA;AACA;AACA;AACA" });
        const code = require("node:fs").readFileSync("typed.ts", "utf8").split("\\n").slice(5).join("\\n");
        const comment = `//# sourceMappingURL=data:application/json;base64,${btoa(map)}`;
        globalThis.run = require("node:vm").runInThisContext(`${code}\\n${comment}`, `${__dirname}/typed.ts`);
        run([]);
    """,
    "typed.ts": """
        interface Row {
          id: number;
          name: string;
        }

        (function fill(seen) {
          while (seen.length < 60_000) if (!seen.includes(seen.length)) seen.push(seen.length);
        })
    """,
}


@pytest.fixture(scope="module")
def pool(start_shared):
    session = start_shared(PROJECT, "--shell", "app.js")
    session.printed("ready", "stdout")
    return session


def first(reply):
    return places(reply.data)[0]


@pytest.mark.parametrize("ending", ["fork", "thread", "exit"])
def test_a_worker_reports_before_it_is_ended(pool, ending):
    assert first(pool.call("diagnose", symptom="slow", command=f"node pool.js {ending} crawl")) == "jobs.js:7"


def test_a_running_apps_worker_thread_is_measured_and_a_blocks_variable_is_named(pool):
    reply = pool.call("diagnose", symptom="growing", command="curl -s localhost:8000/keep")
    assert first(reply) == "jobs.js:12" and "`pages` (Array) keeps 200 new Array" in reply.text


def test_an_await_in_a_worker_thread_has_its_locals(pool):
    reply = pool.call("diagnose", symptom="stuck", command="curl -m 1 localhost:8000/wait")
    assert "waits for a promise at jobs.js:16" in reply.data["finding"] and 'name = "tin"' in reply.text
    assert pool.call("http_request", url="/rate").data["status"] == 200


def test_a_worker_threads_endless_loop_has_its_values(start):
    session = start(PROJECT, "--shell", "app.js")
    session.printed("ready", "stdout")
    reply = session.call("diagnose", symptom="stuck", command="curl -m 1 localhost:8000/spin")
    assert reply.data["finding"] == "Busy: worker 1 is computing, which blocks the event loop at jobs.js:20."
    assert 'name = "tin"' in reply.text and not session.lines("stderr")


def test_a_worker_threads_endless_loop_has_the_lines_that_still_run(pool):
    reply = pool.call("diagnose", symptom="stuck", command="node pool.js thread count", seconds=2)
    assert "Also still running: rate (jobs.js:2)" in reply.text


def test_code_that_is_compiled_in_memory_is_told_by_its_sources_lines(pool):
    assert first(pool.call("diagnose", symptom="slow", command="node memory.js")) == "typed.ts:7"


POOLS = {
    "jobs.py": """
        kept = []
        def rate(tier):
            kept.append(bytes(500_000))
            if tier == "tin":
                return 0
            return {"gold": 1}[tier]
    """,
    "pool.py": """
        import multiprocessing, sys, jobs
        from concurrent.futures import ProcessPoolExecutor
        if __name__ == "__main__":
            context = multiprocessing.get_context(sys.argv[1])
            with context.Pool(1) if sys.argv[2] == "killed" else ProcessPoolExecutor(1, context) as pool:
                rates = list(pool.map(jobs.rate, [sys.argv[3]] * 20))
            assert all(rates)
    """,
    "idle.py": "import time; time.sleep(3600)",
}


@pytest.fixture(scope="module")
def pools(start_shared):
    return start_shared(POOLS, "--shell", "idle.py")


@pytest.mark.parametrize("how", ["fork killed", "fork left", "spawn killed", "forkserver left"])
def test_a_process_of_a_python_pool_reports_before_it_ends(pools, how):
    run = f"python pool.py {how}"
    reply = pools.call("diagnose", symptom="fails", command=f"{run} tin", passing=f"{run} gold")
    assert "jobs.py:5 in rate" in reply.text, reply.text
    assert first(pools.call("diagnose", symptom="growing", command=f"{run} gold", seconds=120)) == "jobs.py:3"


@pytest.mark.parametrize("how", ["fork killed", "spawn left"])
def test_an_error_in_a_pool_has_the_line_and_locals_of_its_process(pools, how):
    reply = pools.call("diagnose", symptom="fails", command=f"python pool.py {how} lead")
    assert reply.data["finding"].startswith("It fails with KeyError: 'lead' at jobs.py:6.")
    assert "tier = 'lead'" in reply.text and "swallowed" not in reply.text
    assert "tier = 'lead'" in pools.text("exec_shell", command=f"python pool.py {how} lead")


def test_an_apps_crash_by_an_error_in_a_pool_has_them_too(start):
    session = start(POOLS, "pool.py", "--", "fork", "killed", "lead")
    session.exited()
    assert "tier = 'lead'" in session.text("get_crashes")


def test_a_process_that_could_not_report_is_said_to_be_missing(pools):
    reply = pools.call("diagnose", symptom="growing", command="python -c pass; python -c 'import os; os.abort()'")
    assert reply.data["unseen"] == ["1 of 2 processes, which ended before they reported."]


def test_a_fork_servers_worker_has_its_stack(pools):
    pools.sh(
        "sed 's/jobs.rate/jobs.nap/' pool.py > naps.py; echo 'def nap(_): __import__(\"time\").sleep(600)' >> jobs.py"
    )
    reply = pools.call("diagnose", symptom="stuck", command="python naps.py forkserver left tin")
    assert "jobs.py:7 in nap" in reply.text


def test_a_queues_worker_counts_for_the_command_that_sends_it_a_job(start):
    queue = """
        import os, socket, urllib.parse
        def ask(words):
            with socket.create_connection(("127.0.0.1", urllib.parse.urlsplit(os.environ["REDIS_URL"]).port)) as line:
                line.sendall(words.encode() + b"\\r\\n")
                return line.recv(100)
    """
    worker = """
        import broker
        print("ready", flush=True)
        while broker.ask("BLPOP jobs 0"):
            sum(range(50_000_000))
            broker.ask("RPUSH results 1")
    """
    client = "import broker; broker.ask('RPUSH jobs 1'); broker.ask('BLPOP results 0')"
    files = {"broker.py": queue, "worker.py": worker, "send.py": client}
    session = start(files, "--shell", "--service", "redis", "worker.py")
    session.printed("ready", "stdout")
    assert "worker.py:4" in session.text("diagnose", symptom="slow", command="python send.py")


def test_slow_says_that_workers_wait_for_a_core(start):
    source = """
        import os, time
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
        os.fork() and os.fork()
        while time.process_time() < 0.7:
            sum(range(10_000))
    """
    session = start({"crowd.py": source, "main.py": ""}, "--shell", "main.py")
    notes = session.call("diagnose", symptom="slow", command="python crowd.py").data["notes"]
    [share] = [note.split("about ")[1].split("%")[0] for note in notes if note.startswith("The cores are crowded")]
    assert int(share) >= 50
