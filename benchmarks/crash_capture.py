"""What crash capture costs a running Python app: `python benchmarks/crash_capture.py`. The aim is at most 1.02x.

Each job runs with the probe and without, in turns. A ratio is the median over those pairs, of CPU time.
"""

import os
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


def seconds(code: str, env: dict[str, str]) -> float:
    return float(subprocess.check_output([sys.executable, "-c", code], env={"PYTHONHASHSEED": "0"} | env))


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for name, code in ({name: TIMED.format(job) for name, job in JOBS.items()} | {"starting a server": START}).items():
        ratios = [seconds(code, loading({})) / seconds(code, {}) for _ in range(PAIRS)]
        low, median, high = statistics.quantiles(ratios)
        print(f"{name:20} {median:.3f}x (quartiles {low:.3f} to {high:.3f})", flush=True)


if __name__ == "__main__":
    main()
