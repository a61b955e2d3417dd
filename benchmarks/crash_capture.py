"""What crash capture costs a running app: `python benchmarks/crash_capture.py [python|node|floor]`. The aim is 1.03x.

Each job runs with the probe and without, in turns. A ratio is the median over those pairs, of CPU time. `floor` runs
Node's jobs with no probe, after V8's debugger was switched on and at once off again: the least that locals can cost.
"""

import os
import shutil
import statistics
import subprocess
import sys

from reflexbox.sandbox.probes import loading

PAIRS = 21
JOBS = {
    "computing": "for n in range(400_000): str(n * n)",
    "caught exceptions": """
for n in range(200_000):
    try: {}[n]
    except KeyError: pass""",
    "nothing but logging": "for n in range(10_000): logging.info('%d', n)",
    "asyncio tasks": """
async def main():
    for _ in range(5_000): await asyncio.create_task(asyncio.sleep(0))
asyncio.run(main())""",
}
TIMED = """
import asyncio, logging, os, time
logging.basicConfig(filename=os.devnull, level=logging.INFO)
started = time.process_time()
{}
print(time.process_time() - started)
"""
START = "import asyncio, logging, http.server, time; print(time.process_time())"

NODE_JOBS = {
    "computing": "for (let n = 0; n < 1e6; n++) JSON.stringify(n * n);",
    "caught exceptions": "for (let n = 0; n < 20_000; n++) try { throw new Error(n); } catch {}",
    "promises": """
for (let n = 0; n < 200; n++)
  await Promise.all(Array.from({ length: 1000 }, async (_, n) => JSON.stringify({ n })));""",
    "nothing but awaiting": "const same = async (n) => n; for (let n = 0; n < 2e6; n++) await same(n);",
    "serving requests": """
const server = http.createServer(async (request, response) => response.end(JSON.stringify(await request.headers)));
await events.once(server.listen(0, "127.0.0.1"), "listening");
for (let n = 0; n < 300; n++) await (await fetch(`http://127.0.0.1:${server.address().port}`)).json();
server.close();""",
}
NODE_TIMED = """
const spent = () => process.cpuUsage().user + process.cpuUsage().system;
async function job() {{ {} }}
// The first run warms the JIT, and uses up the probe's allowance as any busy app does.
job().then(spent).then((started) => job().then(() => console.log(spent() - started)));
"""
NODE_START = "require('http'); console.log(process.cpuUsage().user + process.cpuUsage().system)"
FLOOR = """
const session = new (require("inspector").Session)();
session.connect(), session.post("Debugger.enable"), session.post("Debugger.disable"), session.disconnect();
"""
LANGUAGES = {
    "python": ([sys.executable, "-c"], JOBS, TIMED, START),
    "node": ([shutil.which("node") or "node", "-e"], NODE_JOBS, NODE_TIMED, NODE_START),
}
LANGUAGES["floor"] = LANGUAGES["node"]


def spent(argv: list[str], env: dict[str, str]) -> float:
    return float(subprocess.check_output(argv, env={"PYTHONHASHSEED": "0"} | env))


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for language in sys.argv[1:] or LANGUAGES:
        runtime, jobs, timed, start = LANGUAGES[language]
        programs = {name: timed.format(job) for name, job in jobs.items()} | {"starting a server": start}
        for name, code in programs.items():
            probed = ([*runtime, FLOOR + code], {}) if language == "floor" else ([*runtime, code], loading({}))
            ratios = [spent(*probed) / spent([*runtime, code], {}) for _ in range(PAIRS)]
            low, median, high = statistics.quantiles(ratios)
            print(f"{language:7} {name:20} {median:.3f}x (quartiles {low:.3f} to {high:.3f})", flush=True)


if __name__ == "__main__":
    main()
