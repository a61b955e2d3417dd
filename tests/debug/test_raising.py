"""A step over a line of Python that raises. Before 3.12, debugpy works in another way."""

import pytest

from tests.support.debugging import PATIENT, Debugged

ERROR = "AttributeError: 'NoneType' object has no attribute 'lower'"
SCRIPT = """
    import asyncio, contextlib, sys, unittest.mock
    def caught():
        try:
            int("a")  # @own
        except ValueError:
            pass
    def inner():
        return None.lower()  # @inner
    def direct():
        inner()
    def through():
        unittest.mock.Mock(side_effect=inner)()
    def within():
        with open(__file__):
            inner()  # @within
    def nothing():
        return None  # @nothing
    def fine():
        nothing()
        print("done")
    async def late():
        await asyncio.get_running_loop().run_in_executor(None, inner)
    async def awaits():
        rows = await late()  # @awaits
        return rows
    async def handles():
        try:
            await awaits()
        finally:
            print("over")
    def closing():
        try:
            inner()
        finally:
            print("closed")  # @closing
    def closes():
        closing()
    def rows():
        yield 1
        inner()  # @rows
    def lists():
        list(rows())
    def first():
        yield 1  # @first
        yield 2
    def abandons():
        for row in first():
            break
    def retries():
        for turn in range(2):
            try:
                inner()
            except AttributeError:
                pass
    def swallows():
        with contextlib.suppress(AttributeError):
            inner()
    def in_a_task():
        asyncio.run(handles())
    try:
        globals()[sys.argv[1]]()
    except AttributeError:
        pass
"""


@pytest.fixture(
    scope="module",
    params=[(), ("--toolchain=python@3.11",), ("--toolchain=python@3.8",)],
    ids=["newest", "3.11", "3.8"],
)
def session(request, start_shared):
    return start_shared({"steps.py": SCRIPT, "a.py": ""}, "--shell", "--debug", *request.param, "a.py")


@pytest.fixture
def step(session):
    app = Debugged(session, "steps.py")

    def over(mark, function):
        breakpoints = [{"file": "steps.py", "line": app.line(mark)}]
        app.call("exec_shell", command=f"python steps.py {function}", breakpoints=breakpoints, timeout=PATIENT)
        stop = app.stop("debug_step_over")
        app.clear()
        app.call("debug_resume", wait=PATIENT)
        return {name: value for name, value in stop["values"].items() if name.startswith("(")}

    return over


def test_an_error_that_the_same_function_catches(step):
    raised = {"(raised) line 4": "ValueError: invalid literal for int() with base 10: 'a'"}
    assert step("own", "caught") == raised


@pytest.mark.parametrize(
    ("mark", "caller"),
    [
        ("inner", "direct"),
        ("inner", "through"),
        ("awaits", "in_a_task"),
        ("within", "within"),
        ("closing", "closes"),
        ("rows", "lists"),
    ],
)
def test_an_error_that_goes_on_is_no_result(step, mark, caller):
    results = step(mark, caller)
    assert [name.split()[0] for name in results] == ["(raised)"]
    assert [*results.values()] == [ERROR]


@pytest.mark.parametrize(
    ("function", "caller", "told", "times"),
    [
        ("closing", "closes", f"  raised {ERROR}", 1),
        ("rows", "lists", f"  raised {ERROR}", 1),
        ("first", "abandons", "  raised GeneratorExit", 1),
        ("retries", "retries", f"inner()  → (raised)={ERROR}", 2),
        ("swallows", "swallows", f"inner()  → (raised)={ERROR}", 1),
    ],
)
def test_a_trace_tells_each_error_at_its_line(session, function, caller, told, times):
    traced = session.text("debug_trace", file="steps.py", function=function, command=f"python steps.py {caller}")
    assert traced.count(told) == times, traced


def test_none_is_still_returned(step):
    assert step("nothing", "fine") == {"(return) nothing": "None"}


def test_an_import_hook_that_declines_the_script_does_not_pause_python(start):
    hook = """
        import sys
        def hook(path):
            raise ImportError(path)
        sys.path_hooks.insert(0, hook)
    """
    session = start(
        {"app.py": "print('begun')", "hooks/sitecustomize.py": hook},
        "--debug",
        "--env",
        "PYTHONPATH=/sandbox/workspace/hooks",
        "app.py",
    )
    assert session.call("wait_for", exit=True, stop=True, timeout=PATIENT).data["outcome"] == "exit"
