"""Breakpoints in the shell's commands, and Python as people write it."""

import pytest

from reflexbox.errors import Problem
from tests.support.commands import PATIENT, resume, stop_at
from tests.support.machine import eventually

PYTHON = {
    "app.py": "import time\ntime.sleep(3600)",
    "code/__init__.py": "NAME = 'mine'",
    "shop.py": """
        import asyncio, json, threading, time
        from code import NAME

        class Query:
            runs = 0
            def __repr__(self):
                Query.runs += 1
                return "rows"

        class Lazy:
            @property
            def __class__(self):
                Query.runs += 1
                return dict

        def total(lines, tier):
            rows, lazy, one = Query(), Lazy(), (1,)
            return sum(price * count for price, count in lines)

        def nap():
            time.sleep(0.3)
            return NAME

        def main():
            for tier in ("basic", "gold"):
                print(tier, total([(3, 2), (4, 1)], tier))
            print(json.dumps(nap()), "queries run:", Query.runs)
    """,
    "test_shop.py": """
        import unittest, shop
        class Shop(unittest.TestCase):
            def test_free(self):
                shop.total([(None, 2)], "gold")
    """,
    "locks.py": """
        import threading
        stock, both = threading.Lock(), threading.Barrier(2)
        def sell(item):
            stock.acquire()
            stock.acquire()
        threading.Thread(target=sell, args=["tea"]).start()
        print("started")
    """,
}
RUN = "python -c 'import shop; shop.main()'"


@pytest.fixture(scope="module")
def shop(start_shared):
    return start_shared(PYTHON, "--shell", "--debug", "app.py")


def test_a_command_stops_once_beside_the_app_and_looking_runs_nothing(shop):
    values = stop_at(shop, RUN, "shop.py", 18, condition="tier == 'gold'")
    assert values == {"lines": "[(3, 2), (4, 1)]", "tier": "'gold'", "rows": "<Query>", "lazy": "<Lazy>", "one": "(1,)"}
    assert shop.call("get_process_state").data["state"] == "running"
    ending = resume(shop)
    assert '"mine" queries run: 0' in ending and "exited with code 0" in ending
    assert shop.text("debug_list_breakpoints") == "No breakpoints."


def test_a_condition_may_hold_a_generator(shop):
    assert stop_at(shop, RUN, "shop.py", 18, condition="any(tier == 'gold' for _ in lines)")["tier"] == "'gold'"


def test_evaluation_is_like_a_repl(shop):
    stop_at(shop, RUN, "shop.py", 18)
    assert (
        shop.text("debug_evaluate", expression="tier = 'tin'\nprint('was', len(lines))\ntier * 2") == "was 2\n'tintin'"
    )
    assert shop.text("debug_evaluate", expression="await asyncio.sleep(0, tier)") == "'tin'"
    assert shop.text("debug_evaluate", expression="print(tier)") == "tin"
    assert shop.text("debug_evaluate", expression="list(range(100))").partition(" @")[0].endswith(" 89, … 10 more]")
    stock = shop.text("debug_evaluate", expression="[{f'item number {n}': n % 2 for n in range(300)}][0]")
    assert stock.startswith("{'item number 0': 0, 'item number 1': 1, 'item number 2': 0")
    assert shop.text("debug_evaluate", expression="{}.get('absent')") == "None"
    assert shop.text("debug_evaluate", expression="x = 1") == "Done."
    with pytest.raises(Problem, match=r"^1\nZeroDivisionError"):
        shop.call("debug_evaluate", expression="print(x)\nx / 0")
    for leaving in ("__import__('sys').exit()", "import sys\nsys.exit()"):
        with pytest.raises(Problem, match=r"would have ended the process|SystemExit"):
            shop.call("debug_evaluate", expression=leaving)
    assert shop.text("debug_evaluate", expression="x") == "1"


def test_an_installed_file_is_read_searched_stopped_in_and_stepped_through(shop):
    [match] = shop.call("search_files", pattern=r"return _default_encoder\.encode", path="json").data["matches"]
    assert "_default_encoder" in shop.text("read_file", path=match["path"], offset=match["line"], limit=1)
    assert stop_at(shop, RUN, "json/__init__.py", match["line"])["obj"] == "'mine'"
    assert "in encode at" in shop.text("debug_step_into")
    with pytest.raises(Problem, match="outside the workspace"):
        shop.call("read_file", path="/etc/passwd")


def test_a_trace_has_times(shop):
    stop_at(shop, RUN, "shop.py", 26, condition="tier == 'gold'")
    [call] = shop.call("debug_trace", file="shop.py", function="nap", calls=1, wait=PATIENT).data["trace"]["calls"]
    assert max(call["steps"], key=lambda step: step["seconds"])["line"] == 21


def test_a_command_is_traced_with_no_app(start):
    session = start(PYTHON, "--shell", "--debug", "shop.py")
    session.exited()
    reply = session.call("debug_trace", file="shop.py", function="total", condition="tier == 'gold'", command=RUN)
    [call] = reply.data["trace"]["calls"]
    assert (call["outcome"], call["value"]) == ("returned", "10") and "exited with code 0" in reply.text
    misspelt = session.text("debug_trace", file="shop.py", function="total", condition="teir", command=RUN)
    assert "The condition failed, and so counted as true: NameError" in misspelt
    assert "No call of nap was seen.\n" in session.text("debug_trace", file="shop.py", function="nap", command="true")


def test_a_trace_shows_the_field_that_a_line_sets(start):
    script = """
        class Parser:
            def feed(self):
                self.state += 1
                rows, at = [0] * 500, 400
                rows[at] = -1
                return None
        parser = Parser()
        vars(parser).update({f"field_{number}": "a" * 30 for number in range(30)}, state=4)
        parser.feed()
    """
    session = start({"parser.py": script, "a.py": ""}, "--shell", "--debug", "a.py")
    reply = session.text("debug_trace", file="parser.py", function="feed", command="python parser.py")
    assert "self.state += 1  → self.state=5" in reply and "rows[at] = -1  → rows[at]=-1" in reply


@pytest.mark.parametrize("symptom", ["fails", "growing"])
def test_a_diagnosis_ends_when_the_debugger_pauses_the_app(start, symptom):
    app = "require('node:http').createServer((request) => request.nope.x).listen(8000);"
    session = start({"app.js": app}, "--shell", "--debug", "app.js")
    session.call("wait_for", port=8000)
    reply = session.text("diagnose", symptom=symptom, command="curl -s localhost:8000")
    assert "The debugger paused the app, so the command was killed." in reply and "TypeError" in reply
    assert "did not answer" not in reply


def test_a_pause_takes_the_process_that_is_at_work(start):
    app = """
        import os, time
        def work():
            print("working", flush=True)
            time.sleep(3600)
        if not os.fork():
            work()
        time.sleep(1)
        if not os.fork():
            print("resting", flush=True)
        time.sleep(3600)
    """
    session = start({"app.py": app}, "--debug", "--eval", "app.py")
    eventually(lambda: {"working", "resting"} <= set(session.lines("stdout")))
    assert session.text("debug_pause").startswith("Paused (pause) in work at app.py:4")


def test_the_move_that_ends_a_failed_command_has_its_failure(shop):
    stop_at(shop, "python -m unittest", "shop.py", 17)
    ended = resume(shop)
    assert "fails with TypeError" in ended and "price = None" in ended


def test_a_pause_of_an_idle_event_loop_lists_its_tasks(start):
    app = """
        import asyncio
        async def take(jobs):
            await jobs.get()
        async def main():
            jobs = asyncio.Queue()
            asyncio.get_running_loop().call_later(0.1, print, "idle")
            await asyncio.gather(take(jobs), take(jobs))
        asyncio.run(main())
    """
    session = start({"app.py": app}, "--debug", "app.py")
    eventually(lambda: "idle" in session.lines("stdout"))
    assert session.text("debug_pause").endswith("Waiting tasks:\n  main app.py:7\n  take app.py:3 (2 tasks)")


def test_a_breakpoint_that_is_never_hit_says_so(shop):
    reply = shop.text("exec_shell", command="python -c 'import shop'", breakpoints=[{"file": "shop.py", "line": 21}])
    assert "exited with code 0. Breakpoint shop.py:21: it was never hit" in reply


def test_a_file_that_is_reached_through_a_link_stops_under_either_name(shop):
    shop.sh("ln -s . current && ln -s shop.py store.py")
    for command, file in [
        ("cd current && python -c 'import store; store.main()'", "shop.py"),
        (RUN, "current/store.py"),
    ]:
        assert stop_at(shop, command, file, 18, condition="tier == 'basic'")["tier"] == "'basic'"
        assert "exited with code 0" in resume(shop)
    reply = shop.call("exec_shell", command="PYTHONPATH=$PWD/current python -Pc 'import store; store.total([1], 0)'")
    assert reply.data["evidence"]["suspects"][0]["file"] == "shop.py"


def test_a_thread_that_is_blocked_after_the_script_has_ended_is_paused_with_its_locals(shop):
    shop.call("run_app", path="locks.py")
    shop.printed("started")
    text = shop.text("debug_pause", wait=60_000)
    assert "in sell at locks.py:5" in text and "item = 'tea'" in text
    assert shop.text("debug_evaluate", expression="item.upper()") == "'TEA'"


def test_a_command_that_hangs_is_traced_without_waiting_for_its_end(start):
    script = """
        def skip(text):
            return text[1:] + "_"
        text = "_" * 3000
        while text:
            text = skip(text + "_")
    """
    session = start({"spin.py": script, "a.py": ""}, "--shell", "--debug", "a.py")
    reply = session.text("debug_trace", file="spin.py", function="skip", calls=2, command="python spin.py")
    assert "…(3001 long))" in reply and "…(3002 long))" in reply and "[The command is still running" in reply
    assert len(stop_at(session, "python spin.py", "spin.py", 2, hit_count=4)) == 1
    assert session.text("debug_evaluate", expression="len(text)") == "3004"
    with pytest.raises(Problem, match="`restart` is for the app"):
        session.call("debug_trace", file="spin.py", function="skip", command="true", restart=True)


GREEN = """
    import greenlet
    try:
        greenlet.greenlet(lambda: 1 / 0).switch()
    except ZeroDivisionError:
        pass
"""
NAPS = """
    import gevent
    def nap():
        gevent.spawn_later(0.1, print, "napping", flush=True)
        gevent.sleep(3600)
    gevent.joinall([gevent.spawn(nap) for _ in range(3)])
"""
FORKS = """
    import os, pty
    def main():
        pid, _ = pty.fork()
        if not pid:
            os._exit(7)
        code = os.waitpid(pid, 0)[1] >> 8
        return code
    main()
"""


@pytest.mark.parametrize("python", ["3.8", "3.13"])
def test_threads_greenlets_and_forks_beside_gevent(start, python):
    script = """
        import sys
        if sys.argv[1:]:
            from gevent import monkey; monkey.patch_all()
        import threading, weakref
        def work(own, frame, gone):
            print("worked")
        thread = threading.Thread(target=lambda: work(thread, sys._getframe(), weakref.ref(set())), name="packer")
        thread.start()
        thread.join()
    """
    files = {"requirements.txt": "gevent", "work.py": script, "a.py": "", "green.py": GREEN, "forks.py": FORKS}
    files["naps.py"] = NAPS
    session = start(files, "--shell", "--debug", "--toolchain", f"python@{python}", "a.py")
    values = stop_at(session, "python work.py", "work.py", 6)
    assert (values["frame"], values["gone"]) == ("<frame <lambda> work.py:7>", "<dead weakref>")
    assert "additional_info" not in values["own"]
    assert "packer" in [each["name"] for each in session.call("debug_get_call_stack").data["threads"]]
    assert "exited with code 0" in resume(session)
    stop_at(session, "python work.py green", "work.py", 6)
    assert "exited with code 0" in resume(session)
    session.call("run_app", path="naps.py", wait=0)
    session.call("wait_for", pattern="napping", timeout=PATIENT)
    assert "nap naps.py:4 (3 tasks)" in session.text("debug_pause")
    assert "exited with code 0" in session.text("run_app", path="green.py", wait=60_000), "its error is caught"
    traced = session.text("debug_trace", file="forks.py", function="main", command="python forks.py")
    assert "returned 7" in traced and "exited with code 0" in traced


def test_a_statement_of_several_lines_is_hit_once_and_long_values_keep_their_kind(start):
    script = """
        pair, seen = ("a" * 300, "b" * 300), set(range(500))
        for turn in range(1, 7):
            total = max(
                turn,
                0,
            )
    """
    session = start({"long.py": script, "a.py": "raise SystemExit(3)"}, "--shell", "--debug", "a.py")
    session.exited()
    values = stop_at(session, "python long.py", "long.py", 3, hit_count=6)
    assert (values["turn"], values["pair"][:3], values["seen"][:3]) == ("6", "('a", "{0,")
    ending = resume(session)
    assert "exited with code 0" in ending and "code 3" not in ending


def test_a_function_whose_first_statement_spans_lines_is_traced_from_its_start(start):
    script = """
        def is_large(items):
            if (
                items.pop() > 1
            ):
                return "large"
        def last(items):
            return (
                items.pop()
                if items
                else None
            )
        is_large([1, 2]), last([1, 2])
    """
    session = start({"spans.py": script, "a.py": ""}, "--shell", "--debug", "a.py")
    for function, result in ("is_large", "'large'"), ("last", "2"):
        traced = session.text("debug_trace", file="spans.py", function=function, command="python spans.py")
        assert f"Call 1: {function}(items=[1, 2])" in traced and f"returned {result}" in traced
    assert stop_at(session, "python spans.py", "spans.py", 2) == {"items": "[1, 2]"}


def test_a_module_that_is_a_plugin_is_shown(start):
    script = "import json as module\ndef main(plugin):\n    print(plugin)\nmain(module)"
    session = start({"loads.py": script, "a.py": ""}, "--shell", "--debug", "a.py")
    assert stop_at(session, "python loads.py", "loads.py", 3)["plugin"] == "<module json>"


def test_a_pause_does_not_free_a_python_that_cannot_write(start):
    script = """
        import os, sys
        os.dup2(os.pipe()[1], 2)
        print("writing")
        sys.stderr.write("x" * 10**6)
    """
    session = start({"full.py": script}, "--shell", "--debug", "full.py")
    session.printed("writing")
    eventually(lambda: "pipe_write" in session.sh("cat /proc/$(pgrep -of full.py)/wchan"))
    assert "full.py:4" in session.text("debug_pause", wait=PATIENT)
    assert session.call("debug_resume", wait=1000).data["app"]["state"] == "running"


def test_nodes_own_classes_show_what_they_hold(start):
    script = """
        const [url, text, holes] = [new URL("http://shop/a?b=1"), Buffer.from("GET /"), [1, , 3]];
        console.log(url, text, holes);
    """
    session = start({"show.js": script, "a.js": ""}, "--shell", "--debug", "a.js")
    assert stop_at(session, "node show.js", "show.js", 2) == {
        "url": 'URL{href: "http://shop/a?b=1"}',
        "text": 'Buffer{length: 5, text: "GET /"}',
        "holes": "Array{0: 1, 2: 3}",
    }


def test_node_test(start):
    files = {
        "app.js": "require('node:http').createServer((request, response) => answer(response)).listen(8000);\n"
        "function answer(response) {\n  response.end('hi');\n}",
        "sum.test.js": "require('node:test')('sum', () => {\n  const sum = 1 + 2;\n  console.log(sum);\n});",
    }
    session = start(files, "--shell", "--debug", "--inject", "app.js")
    assert stop_at(session, "NODE_OPTIONS=--no-warnings node --test", "sum.test.js", 3) == {"sum": "3"}
    assert session.text("debug_evaluate", expression="console.log('is', sum);\nsum * 2") == "is 3\n6"
    awaiting = "const twice = async (n) => 2 * n\nawait twice(await twice(sum)) + 'await x'.length"
    assert session.text("debug_evaluate", expression=awaiting) == "19"
    with pytest.raises(Problem, match="RangeError: no"):
        session.call("debug_evaluate", expression="await (Promise.reject(new RangeError('no')))")
    assert "needs the event loop" in session.text(
        "debug_evaluate", expression="await new Promise(setImmediate); 7 * sum"
    )
    ending = resume(session)
    assert "Evaluated: 21" in ending and "exited with code 0" in ending
    for condition, told in ("sum.a.b", "it was never hit"), ("smu > 1", "the condition failed: ReferenceError"):
        breakpoints = [{"file": "sum.test.js", "line": 3, "condition": condition}]
        assert told in session.text("exec_shell", command="node --test", breakpoints=breakpoints, timeout=PATIENT)
    resume(session)
    session.call("debug_trace", file="app.js", function="Server.answer", calls=2, wait=0)
    for number in (1, 2):
        assert f"{number} of 2 calls of answer in app.js:\nCall {number}: " in session.text("http_request")
    assert "None of these is new" in session.text("debug_trace", file="app.js", function="answer", calls=2)
    for _ in range(5):
        assert session.call("debug_pause").data["stop"]["frames"][0]["name"] == "(event loop)"
        session.call("debug_resume", wait=0)
    session.call("run_app", command="node --test")
    assert session.exited()["exit_code"] == 0


def test_go_test(start):
    files = {
        "go.mod": "module example.com/sums\n\ngo 1.22\n",
        "main.go": "package main\n\nfunc main() {\n\tsum := 3\n\tprintln(sum)\n}\n\nfunc unused() {\n\tprintln()\n}\n",
        "main_test.go": 'package main\n\nimport "testing"\n\nfunc TestIt(t *testing.T) {\n\tmain()\n\tt.Fail()\n}\n',
    }
    session = start(files, "--shell", "--debug", ".")
    assert stop_at(session, "go test", "main.go", 5) == {"sum": "3"}
    assert "`go test` exited with code 1" in resume(session)
    both = [{"file": "main.go", "line": line} for line in (5, 9)]
    first = session.text("exec_shell", command="go run .", timeout=PATIENT, breakpoints=both)
    assert "Breakpoint main.go:9 cannot bind" in first and "at main.go:5" in first and "sum = 3" in first
    assert "`go run .` exited with code 0" in resume(session)
    session.call("run_app", path=".", breakpoints=[{"file": "main.go", "line": 9}])
    session.printed("Breakpoint main.go:9 cannot bind")
    late = session.text("exec_shell", command="go test -a", timeout=3000)
    assert "timed out after 3 s, while it was still compiling" in late
    compiling, breakpoints = "cp /bin/sleep /tmp/compile; /tmp/compile 9; echo built", [{"file": "main.go", "line": 5}]
    spared = session.call("exec_shell", command=compiling, timeout=3000, breakpoints=breakpoints)
    assert spared.data["stdout"] == "built\n"


def test_gos_values_have_short_names_and_their_lengths(start):
    program = """
        package main
        import ("bytes"; "strings"; "time"; "example.com/go-shop/cart")
        func main() {
            page, text, wait := bytes.Repeat([]byte("ab\\xb4cd"), 50), strings.Repeat("a", 900), 10 * time.Second
            basket := &cart.Basket{Note: text, Last: 7}
            quoted := []string{"see pkg.Foo{"}
            println(page, text, wait, basket, quoted)
        }
    """
    blanks = "; ".join(f"Unused{number} int" for number in range(20))
    files = {
        "go.mod": "module example.com/go-shop\n\ngo 1.22\n",
        "cmd/shop/main.go": program,
        "cart/cart.go": f"package cart\ntype Basket struct {{ {blanks}; Note string; Last int }}",
    }
    session = start(files, "--shell", "--debug", ".")
    values = stop_at(session, session.exited()["command"], "cmd/shop/main.go", 7)
    assert values["page"].startswith('[]byte("ab\\xb4cdab') and values["text"].endswith("…(900 long)")
    assert values["page"].endswith("…(250 long)")
    assert values["wait"] == "10s" and '"see pkg.Foo{"' in session.text("debug_evaluate", expression="quoted")
    assert values["basket"].startswith('*Basket{Note: "aaa') and "Last: 7" in values["basket"]
    breakpoints = [{"file": "cmd/shop/main.go", "line": 7}]
    apart = session.text("exec_shell", command="GOFLAGS=-v go run ./cmd/shop", breakpoints=breakpoints, timeout=PATIENT)
    assert "ran under the debugger. Its GOFLAGS displace" in apart


def test_gos_bytes_are_text_a_trace_has_the_receiver_and_a_bad_condition_is_no_crash(start):
    program = """
        package main
        type Span struct{ End int }
        func (s Span) Cut(text []byte, raw []byte) int {
            return len(text[:s.End]) + len(raw)
        }
        func main() {
            Span{2}.Cut([]byte("é|\\n"), []byte{0, 1})
        }
    """
    test = """
        package main
        import "testing"
        func TestIt(t *testing.T) {
            line := []byte("a|b")
            t.Errorf("\\nwant %s\\ngot none", line)
        }
    """
    files = {"go.mod": "module example.com/spans\n\ngo 1.22\n", "main.go": program, "main_test.go": test}
    session = start(files, "--shell", "--debug", ".")
    traced = session.text("debug_trace", file="main.go", function="Cut", command="go run .", wait=PATIENT)
    assert 'Span.Cut(s=Span {End: 2}, text=[]byte("é|\\n"), raw=[0,1])' in traced
    breakpoints = [{"file": "main.go", "line": 4, "condition": "s.Cut(nil, nil) > 0"}]
    stop = session.text("exec_shell", command="go run .", breakpoints=breakpoints, timeout=PATIENT)
    assert "Paused (breakpoint" in stop and "the condition failed" in stop
    resume(session)
    failure = session.text("exec_shell", command="go test -v", timeout=PATIENT)
    assert "TestIt fails with want a|b got none at main_test.go:5" in failure and 'line = []byte("a|b")' in failure


def test_a_commands_step_outlasts_the_app(start):
    app = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.01)"
    script = "import time\nopen('go', 'w'), time.sleep(3)\nprint('after')"
    session = start({"app.py": app, "ends.py": script}, "--shell", "--debug", "app.py")
    stop_at(session, "python ends.py", "ends.py", 2)
    reply = session.call("debug_step_over", wait=PATIENT)
    assert reply.text.startswith("Paused (step) in <module> at ends.py:3") and reply.data["app"]["state"] == "exited"


@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_a_step_stays_in_a_coroutine_that_waits_on_its_last_line(start, python):
    script = """
        import asyncio
        async def poll():
            for turn in range(2):
                await asyncio.sleep(0.01)
                yield turn
        async def result():
            async for turn in poll():
                print(turn)
        async def main():
            await result()
        asyncio.run(main())
    """
    session = start({"polls.py": script, "a.py": ""}, "--shell", "--debug", "--toolchain", f"python@{python}", "a.py")
    stop_at(session, "python polls.py", "polls.py", 10)
    stops = [session.text(f"debug_step_{way}", wait=30_000) for way in ("into", "over", "over", "over")]
    assert [each.partition("\n")[0].rpartition(":")[2] for each in stops] == ["7", "8", "7", "8"]
