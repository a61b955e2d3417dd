"""Node's worker threads and forked workers, which is where most test runners run a project's code."""

import pytest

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
    return "{file}:{line}".format(**reply.data["suspects"][0])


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
