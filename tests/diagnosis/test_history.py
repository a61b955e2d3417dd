"""What ran before a hang or during growth is told, and guesses that it rules out are not."""

import re
import shlex
import textwrap

import pytest

from reflexbox.sandbox.diagnosis.digests import growing, slow, stuck
from reflexbox.sandbox.diagnosis.looks import pyspy
from reflexbox.sandbox.diagnosis.looks.goroutines import as_waiter
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Sight
from tests.support.machine import write_files

POOL = """
    import asyncio

    class Pool:
        def __init__(self):
            self.busy, self.freed = set(), asyncio.Event()

        async def enter(
            self,
            name: str,
        ):
            if len(self.busy) > 0:
                await self.freed.wait()
            self.busy.add(name)

        def leave(self, name):
            if name not in self.busy:
                return
            self.freed.set()

        def close(
            self,
            force: bool = False,
        ):
            if not force:
                return
            self.freed.set()

    async def main():
        await (pool := Pool()).enter("a")
        pool.leave("A")
        await pool.enter("b")

    asyncio.run(main())
"""
PYTHON = {
    "pool.py": POOL,
    "scanner.py": """
        def skip(text, at):
            while at < len(text):
                if text[at] == "#":
                    continue
                if text[at] == "\\r":
                    seen = True
                else:
                    at += 1
        skip("a\\rb", 0)
    """,
    "blocks.py": """
        def width(text):
            count = 0
            while count < len(text) and text[count] == " ":
                count += 1
            return count
        def block(text):
            if text.startswith(" " * 20):
                return width(text[:500]) - 500
            return 1
        def parse(text):
            while text:
                text = text[block(text):]
        parse("a" + " " * 600)
    """,
    "frames.py": """
        def check(frame):
            return frame
        def read(data):
            while data:
                frame = data[:200]
                data = data[200:]
                check(frame)
        import time
        while time.process_time() < 1:
            read(bytes(3_000_000))
    """,
    "lexer.py": """
        import re
        RULES = [
            r"\\d+",
            r"(a|aa)+b",
            r".",
        ]
        for match in [re.compile(rule).match for rule in RULES]:
            found = match("a" * 35)
    """,
    "forks.py": """
        import os
        class Exporter:
            def __init__(self):
                self.rows = bytearray(10_000)
                os.register_at_fork(after_in_child=self.restart)
            def restart(self):
                self.rows.clear()
        for _ in range(200):
            Exporter()
    """,
    "store.py": """
        class Store:
            def __init__(self):
                self.values, self.notes = {}, {}
            def put(self, key):
                self.values[key] = key
                self.notes[key] = "note" * 1000 + str(key)
            def expire(self, key):
                if key:
                    self.notes.pop(key)
            def take(self, key):
                return self.values.pop(key)
        store = Store()
        for key in range(500):
            store.put(key)
            store.take(key)
    """,
    "leases.py": """
        import asyncio
        class Lease:
            def begin(self):
                self.renewal = asyncio.create_task(self.renew(bytes(10_000)))
            def end(self):
                self.renewal = None
            async def renew(self, pages):
                await asyncio.sleep(60)
        async def main():
            for _ in range(30):
                (lease := Lease()).begin()
                lease.end()
        loop = asyncio.new_event_loop()
        loop.run_until_complete(main())
    """,
    "nested.py": """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1)
        def load():
            print("loading")
            return pool.submit(len, "a").result()
        pool.submit(load).result()
    """,
    "scopes.py": """
        import contextlib, contextvars, types
        current = contextvars.ContextVar("scope", default=None)
        @contextlib.contextmanager
        def scope():
            token = current.set(types.SimpleNamespace(parent=current.get(), notes=bytes(10_000)))
            yield
            current.reset(token)
        def begin():
            manager = scope()
            manager.__enter__()
            current.get().manager = manager
        for _ in range(50):
            begin()
    """,
    "shielded.py": """
        import asyncio
        async def main():
            pending = {"rate": asyncio.Future()}
            await asyncio.shield(pending["rate"])
        asyncio.run(main())
    """,
    "dumps.py": """
        import subprocess
        def start(*words):
            return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        tool = start("perl", "-e", "print STDERR 1 while 1")
        tool.stdout.read()
    """,
    "cards.py": """
        import dataclasses, functools
        @dataclasses.dataclass(frozen=True, eq=False)
        class Contract:
            carrier: str
        @functools.lru_cache(maxsize=8)
        def card(contract):
            return sum(range(1_000_000))
        for _ in range(60):
            card(Contract("post"))
        raise SystemError("no carrier")
    """,
    "heavy.py": "import tracemalloc; print('traced' if tracemalloc.is_tracing() else 'free')",
    "late.py": """
        import heavy
        kept = [bytes(10_000) for _ in range(100)]
        import colorsys
    """,
    "loops.py": """
        import asyncio, time
        while time.process_time() < 1:
            asyncio.run(asyncio.sleep(0))
        time.sleep(0.5)
    """,
    "idle.py": "import time; time.sleep(3600)",
    "serves.py": """
        import socket
        server = socket.create_server(("127.0.0.1", 0))
        client = socket.create_connection(server.getsockname())
        client.recv(1)
    """,
}
NODE = {
    "queue.js": """
        class Queue {
          constructor (limit) {
            this.limit = limit
          }
          drained (pending) {
            const writes = this.limit ? 1 : pending.length
            return new Promise((resolve) => {
              this.waiting = { writes, resolve }
            })
          }
          close () {
            if (!this.waiting) return
            this.waiting.resolve()
          }
        }
        const queue = new Queue(1)
        setInterval(() => queue, 1e6)
        setTimeout(async () => {
          await queue.drained([])
        }, 50)
    """,
    "revisions.js": """
        function revise(current) {
          return { rows: Array.from({ length: 500 }, (_, id) => ({ id })), previous: current };
        }
        globalThis.head = { previous: null };
        for (let turn = 0; turn < 200; turn++) head = revise(head);
    """,
    "tokens.js": """
        function width(text, at) {
          if (text[at] === "\\r") {
            return 0;
          }
          return 1;
        }
        function scan(text) {
          let at = 0;
          while (at < text.length) {
            at += width(text, at);
          }
        }
        scan("ab\\rc");
    """,
    "caught.js": """
        function pay(card) {
          throw new Error("declined");
        }
        try { pay("visa"); } catch (error) { console.log(error.message); }
        process.kill(process.ppid, "SIGALRM"); // which tells `timeout` that its time is up
        setInterval(() => {}, 1e6);
    """,
    "late.js": """
        const pool = new (require("node:events"))();
        pool.emit("ready", pool);
        setTimeout(async (greeting = Buffer.from("hello")) => {
          await new Promise((resolve) => {
            pool.once("ready", resolve);
          });
          return greeting;
        });
        setInterval(() => pool, 1e6);
    """,
    "idle.js": "setInterval(() => {}, 1e6)",
}


@pytest.fixture(scope="module")
def python(start_shared):
    return start_shared(PYTHON, "--shell", "idle.py")


@pytest.fixture(scope="module")
def node(start_shared):
    return start_shared(NODE, "--shell", "idle.js")


def lines(reply):
    return [each["line"] for each in reply.data["suspects"]]


def test_only_the_way_past_that_was_taken_is_blamed_and_what_ran_last_is_told(python):
    reply = python.call("diagnose", symptom="stuck", command="python pool.py")
    assert reply.data["finding"].endswith("The likeliest cause is at pool.py:17.") and 25 not in lines(reply)
    assert re.search(r"Last to run, the latest first: enter \(pool.py:11.*leave \(pool.py:16-17\)", reply.text)


def test_an_endless_loop_is_told_by_the_lines_that_still_run(python):
    reply = python.call("diagnose", symptom="stuck", command="python scanner.py")
    assert "The loop at scanner.py:2 keeps going through lines 3,5-6." in reply.text
    assert 6 in lines(reply)[:2] and 4 not in lines(reply)[1:]


def test_the_endless_loop_is_told_from_one_inside_it_that_ends(python):
    reply = python.call("diagnose", symptom="stuck", command="python blocks.py", seconds=2)
    assert "The loop at blocks.py:11 keeps going through line 12." in reply.text
    assert "Also still running: block (blocks.py:7-8), width (blocks.py:2-5)." in reply.text and 8 in lines(reply)[:2]


def test_a_copy_gets_its_own_time_and_not_the_function_that_is_called_next(python):
    assert lines(python.call("diagnose", symptom="slow", command="python frames.py"))[0] == 6


@pytest.mark.parametrize(("samples", "line"), [(100, 6), (3, 2)])
def test_py_spys_lines_count_though_a_busy_machine_left_it_a_tenth_of_its_samples(tmp_path, samples, line):
    sight = Sight(samples=[{"pid": 1, "cpu": 10**7, "frames": [{"file": "a.py", "line": 2}]}])
    recorded = [{"cpu": samples * 10**6 // pyspy.RATE, "frames": [{"file": "a.py", "line": 6}]}]
    pyspy.refine(sight, recorded, 1, Project(tmp_path, tmp_path, {}))
    assert [(each["frames"][0]["line"], each["cpu"]) for each in sight.samples if each["cpu"]] == [(line, 10**7)]


def test_a_wait_that_py_spy_takes_for_computing_is_not_counted(tmp_path):
    """As it does before Python 3.11."""
    (tmp_path / "a.py").touch()
    work, nap = ({"pid": 1, "frames": [{"file": "a.py", "line": line}]} for line in (2, 6))
    sight = Sight(samples=[work | {"cpu": 10**6}, nap | {"wait": 3 * 10**6}])
    pyspy.refine(sight, [work | {"cpu": 10**6}, nap | {"cpu": 3 * 10**6}], 1, Project(tmp_path, tmp_path, {}))
    assert [(each["frames"][0]["line"], each["cpu"]) for each in sight.samples if each["cpu"]] == [(2, 10**6)]


def test_a_watch_outlasts_event_loops_that_start_and_end(python):
    reply = python.call("diagnose", symptom="slow", command="python loops.py")
    assert "probe failed" not in reply.text and 4 in lines(reply)


def test_the_first_imports_are_not_traced_and_a_late_one_forgets_nothing(python):
    reply = python.call("diagnose", symptom="growing", command="python late.py >/tmp/late")
    assert python.sh("cat /tmp/late") == "free\n" and "`__main__.kept` (list) keeps 100 new bytes" in reply.text


def test_a_command_starts_only_once_py_spy_watches_it(python):
    script = "import os; os.system(f'pgrep -f record.*--pid={os.getpid()} -l > watchers')"
    python.call("diagnose", symptom="slow", command=f'python -c "{script}"')
    assert "py-spy" in python.sh("cat watchers")


@pytest.mark.parametrize("timeout", ["timeout 3", "timeout -s TERM -k5 --foreground 0.05m"])
def test_a_commands_own_timeout_says_where_it_waited(python, timeout):
    waits = f"{timeout} tail --pid $! -f /dev/null | cat; echo ${{PIPESTATUS[0]}}; kill $! && echo alive"
    reply = python.call("exec_shell", command=f"read < <(exec python -u nested.py); {waits}")
    assert reply.data["stdout"] == "124\nalive\n" and 5 in [each["line"] for each in reply.data["evidence"]["suspects"]]


def test_a_script_outside_the_project_has_its_stack(python):
    python.sh("printf 'import time\\ndef nap(): time.sleep(600)\\nnap()' > /tmp/nap.py")
    reply = python.call("diagnose", symptom="stuck", command="python /tmp/nap.py", seconds=1)
    assert "one stands at /tmp/nap.py:2 < /tmp/nap.py:3." in reply.text


def test_a_command_that_ends_just_before_its_own_timeout_is_left_alone(python):
    # It ends as soon as its `timeout` is held up.
    script = "until grep -q '(timeout) T' /proc/$PPID/stat; do sleep 0.01; done; exit 7"
    reply = python.call("exec_shell", command=f"timeout --preserve-status -s URG 3 sh -c {shlex.quote(script)}")
    assert (reply.data["exit_code"], reply.data["evidence"]) == (7, None)


def test_of_a_table_of_patterns_the_slow_one_is_named(python):
    reply = python.call("diagnose", symptom="slow", command="python lexer.py")
    assert "in RegExp: (a|aa)+b" in reply.text and lines(reply)[:2] == [8, 4]


def test_growth_that_only_the_interpreter_keeps_is_traced_to_the_callback(python):
    reply = python.call("diagnose", symptom="growing", command="python forks.py")
    assert lines(reply)[0] == 5 and "keeps 200 new function restart" in reply.text


def test_what_is_taken_out_of_one_collection_and_left_in_its_twin_is_named(python):
    reply = python.call("diagnose", symptom="growing", command="python store.py")
    assert lines(reply)[:2] == [6, 11] and 8 not in lines(reply)
    assert "would take it out again, and never ran" in reply.text


def test_tasks_that_are_left_waiting_are_counted(python):
    reply = python.call("diagnose", symptom="growing", command="python leases.py")
    assert "with 30 more tasks waiting at leases.py:8" in reply.data["finding"] and 6 in lines(reply)[:3]


def test_a_command_that_connects_to_its_own_server_is_no_client_of_the_app(python):
    reply = python.call("diagnose", symptom="stuck", command="python serves.py")
    assert {each["file"] for each in reply.data["suspects"]} == {"serves.py"}


def test_a_child_whose_output_nobody_reads_is_named_with_its_pipe(python):
    reply = python.call("diagnose", symptom="stuck", command="python dumps.py", seconds=2)
    assert reply.data["finding"].startswith("Full pipe: `perl` cannot write to its stderr")
    assert 3 in lines(reply)[:2]


def test_to_look_at_a_python_that_cannot_write_does_not_set_it_free(python):
    child = "import sys; sys.stderr.write('x' * 10**6)"
    parent = f"import subprocess as s\ns.Popen(['python', '-c', {child!r}], stderr=s.PIPE).wait()\nprint('freed')"
    reply = python.call("exec_shell", command=f"python - <<'END'\n{parent}\nEND", timeout=4000)
    assert "freed" not in reply.data["stdout"] and reply.data["evidence"]["finding"].startswith("Full pipe: `python")


def test_a_cache_that_never_hits_is_counted_and_a_slow_commands_crash_is_told(python):
    reply = python.call("diagnose", symptom="slow", command="python cards.py")
    assert lines(reply)[:3] == [7, 5, 2] and "had 0 hits and 60 misses, and keeps 8" in reply.text
    assert reply.text.count("It fails with SystemError: no carrier at cards.py:10.") == 1


def test_a_listener_that_came_after_its_event_is_named(node):
    reply = node.call("diagnose", symptom="stuck", command="node late.js", seconds=2)
    assert lines(reply)[0] == 5 and "listened for `ready` only after its EventEmitter had emitted" in reply.text
    assert 'greeting = Buffer(5) "hello"' in reply.text


def test_a_promise_is_traced_to_what_it_was_made_with(node):
    reply = node.call("diagnose", symptom="stuck", command="node queue.js")
    assert reply.data["finding"] == "Waiting: await waits for a promise at queue.js:19."
    assert lines(reply)[0] == 6 and 12 not in lines(reply)
    assert "Last to run, the latest first: drained (queue.js:6-9)" in reply.text


def test_a_loop_that_blocks_node_has_its_values_and_the_lines_that_still_run(node):
    reply = node.call("diagnose", symptom="stuck", command="node tokens.js", seconds=2)
    assert (
        "The loop at tokens.js:9 keeps going through line 10.\nAlso still running: width (tokens.js:1-3)." in reply.text
    )
    assert 3 in lines(reply)[:3] and "at = 2" in reply.text


def test_a_chain_of_objects_is_traced_to_the_line_that_links_them(node):
    reply = node.call("diagnose", symptom="growing", command="node revisions.js")
    assert lines(reply)[0] == 2 and "links each to the one before, by `previous`" in reply.text


def test_a_line_is_said_to_be_in_the_call_that_took_longest(tmp_path):
    line = {"file": str(write_files(tmp_path, {"a.py": "save(load())"}) / "a.py"), "line": 1}
    samples = [{"frames": [{"function": name}, line], "cpu": cpu} for name, cpu in (("load", 10**6), ("save", 10))]
    found = slow.digest(Sight(samples=samples), Project(tmp_path, tmp_path, {}))
    assert found.suspects[0]["note"] == "100%: 1.00 s computing in load"


def test_a_pool_with_no_free_worker_and_the_last_output_are_told(python):
    reply = python.call("diagnose", symptom="stuck", command="python -u nested.py")
    assert "1 job of its pool cannot start, since no worker is free" in reply.text
    assert reply.text.endswith("It last printed:\nloading")


def test_blocks_that_were_entered_and_never_left_are_counted(python):
    reply = python.call("diagnose", symptom="growing", command="python scopes.py")
    assert lines(reply)[0] == 9 and "50 of its `scope` blocks were entered and never left" in reply.text
    assert "`(context variables).parent.parent` goes on as a chain" in reply.text


def test_an_error_that_was_caught_is_not_why_a_command_ran_out_of_time(node):
    reply = node.call("exec_shell", command="timeout 600 node caught.js")
    assert (reply.data["exit_code"], reply.data["stdout"], reply.data["evidence"]) == (124, "declined\n", None)


def test_a_lock_that_is_asked_for_again_through_its_wrapper_is_a_deadlock(tmp_path):
    source = """
        func (w *Wrap) Lock() {
            w.inner.Lock()
        }
        func (l *Logger) fire() {
            l.mu.Lock()
        }
        func (l *Logger) log() {
            l.mu.Lock()
            l.fire()
        }
    """
    project = Project(write_files(tmp_path, {"a.go": source}), tmp_path, {})
    stack = ((2, "(*Wrap).Lock"), (5, "fire"), (9, "log"))
    frames = [{"file": "a.go", "line": line, "function": name} for line, name in stack]
    waiter = as_waiter({"name": "1", "state": "", "frames": frames, "pid": 1}, project)
    assert stuck.digest(Sight(waiters=[waiter]), project).finding.startswith("Deadlock:")


def test_a_private_field_is_found_by_the_name_that_the_source_has(tmp_path):
    source = "class Cache:\n    def put(self, key):\n        item = load()\n        self.__items[key] = item\n"
    project = Project(write_files(tmp_path, {"a.py": source}), tmp_path, {})
    site = {"frames": [{"file": "a.py", "line": 3}], "bytes": 10**6}
    sight = Sight(sites=[site], keepers=[{"chain": "a.cache._Cache__items", "bytes": 10**6}])
    assert growing.digest(sight, project).suspects[0]["note"] == "adds to `__items`"


def test_a_future_is_known_behind_its_shield(python):
    reply = python.call("diagnose", symptom="stuck", command="python shielded.py")
    assert 'waits for `pending["rate"]` (Future) at shielded.py:4' in reply.data["finding"]


def test_a_slow_line_in_a_library_has_no_source_read_for_a_pattern(python):
    script = """
        import fractions, sys, time
        opened = []
        sys.addaudithook(lambda event, given: event == "open" and opened.append(str(given[0])))
        end = time.time() + 2
        while time.time() < end:
            fractions.Fraction(3**200_000, 7**100_000 + 1)
        print(*(each for each in opened if each.endswith("fractions.py")), file=open("opened", "w"), end="")
    """
    python.sh(f"cat > /tmp/ratios.py <<'END'\n{textwrap.dedent(script)}\nEND")
    assert "exited with code 0" in python.text("diagnose", symptom="slow", command="python /tmp/ratios.py")
    assert python.sh("cat opened") == ""
