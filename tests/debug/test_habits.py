"""The debugger on what Python's programs and tests do all day: mocks, properties, type hints and compiled packages."""

import re

import pytest

from reflexbox.errors import Problem
from tests.support.commands import resume, stop_at

PROJECT = {
    "requirements.txt": "numpy\npydantic",
    "shop.py": """
        import asyncio, typing, numpy

        class Account:
            looks = 0
            def __init__(self):
                self.cents = 10
            def __repr__(self):
                Account.looks += 1
                return "an account"
            def pay(self, prices):
                try:
                    price = prices["tea"]
                except KeyError:
                    price = 3
                self.cents -= price
            @property
            def euros(self):
                return self.cents / 100
            @euros.setter
            def euros(self, euros):
                self.cents = euros * 100

        def check(kind=Account, maybe=typing.Optional[int], tagged=typing.Annotated[list[int], Account()]):
            accounts = numpy.array([Account()])
            print("looks:", Account.looks)

        async def work():
            return 42

        async def main():
            job = asyncio.create_task(work())
            print("got", await job)

        def use():
            account = Account()
            account.pay({})
            account.euros = account.euros + 1
    """,
    "caches.py": """
        import collections, pydantic, sys
        class Row(pydantic.BaseModel, extra="allow"):
            id: int
        class _Cache:
            def get(self, key, row=Row(id=1, size=2)):
                self.__last, order = key, collections.OrderedDict(a=1, b=2)
                order.move_to_end("a")
                return order
        _Cache().get("a"), _Cache().get("b")
    """,
    "fees.py": "def fee(cents):\n    extra = cents // 10\n    return extra\npassword = 'hunter22'\n",
    "mocking.py": """
        import contextlib, fees, json, linecache, os, socket, threading, time
        from unittest import mock
        NAMES = '''time.sleep time.time time.monotonic json.dumps json.loads os.path.exists os.path.isfile
            os.path.abspath os.path.realpath os.stat os.listdir os.getcwd os.getpid builtins.open threading.Thread
            threading.Event socket.socket'''.split()
        with contextlib.ExitStack() as stack:
            mocks = {name: stack.enter_context(mock.patch(name)) for name in NAMES}
            fees.fee(50)
        print("called:", [name for name, each in mocks.items() if each.called])
    """,
    "fast.py": "def add(a, b):\n    return a + b\n",
    "fast.cpython-313-x86_64-linux-gnu.so": "",
}


@pytest.fixture(scope="module", params=["3.11", "3.13"])
def shop(request, start_shared):
    return start_shared(PROJECT, "--shell", "--debug", f"--toolchain=python@{request.param}", "fees.py")


def trace(shop, function, command="python -c 'import shop; shop.use()'", file="shop.py"):
    return shop.text("debug_trace", file=file, function=function, command=command, calls=1)


def test_the_debugger_calls_none_of_a_tests_mocks(shop):
    assert stop_at(shop, "python mocking.py", "fees.py", 2) == {"cents": "50"}
    assert "extra = 5" in shop.text("debug_step_over")
    assert shop.text("debug_evaluate", expression="extra * 2") == "10"
    assert "called: []" in resume(shop)
    traced = trace(shop, "fee", "python mocking.py", "fees.py")
    assert "returned 5" in traced and "called: []" in traced


def test_a_class_a_hint_and_an_array_are_named_and_run_no_code(shop):
    assert stop_at(shop, "python -c 'import shop; shop.check()'", "shop.py", 25) == {
        "accounts": "ndarray([Account(cents=10)])",
        "kind": "<class 'shop.Account'>",
        "maybe": "int | None",
        "tagged": "Annotated[list[int], Account(cents=10)]",
    }
    assert "looks: 0" in resume(shop)


def test_a_private_name_an_order_and_an_extra_field_are_as_the_code_has_them(shop):
    shown = stop_at(shop, "python caches.py", "caches.py", 8, condition="self.__last == 'b'")
    assert (shown["key"], shown["order"], shown["row"]) == ("'b'", "OrderedDict({'b': 2, 'a': 1})", "Row(id=1, size=2)")
    assert shop.text("debug_evaluate", expression="print(self.__last, file=sys.stderr)") == "b"
    assert "exited with code 0" in resume(shop)


def test_an_await_runs_the_task_that_was_due(shop):
    stop_at(shop, "python -c 'import shop; shop.asyncio.run(shop.main())'", "shop.py", 32)
    assert shop.text("debug_evaluate", expression="await job") == "42"
    ending = resume(shop)
    assert "got 42" in ending and "exited with code 0" in ending


def test_a_trace_has_the_error_that_was_caught_and_the_last_lines_effect(shop):
    traced = trace(shop, "Account.pay")
    assert """12 price = prices["tea"]  → (raised)=KeyError: 'tea'""" in traced
    assert "15 self.cents -= price  → self.cents=7" in traced


def test_two_calls_on_one_line_are_traced_apart(shop):
    command = "python -c 'import fees; print(fees.fee(50) + fees.fee(70))'"
    traced = shop.text("debug_trace", file="fees.py", function="fee", command=command, calls=2)
    assert re.findall(r"fee\(cents=\d+\)|returned \d+", traced) == [
        "fee(cents=50)",
        "returned 5",
        "fee(cents=70)",
        "returned 7",
    ]


def test_a_propertys_getter_is_traced_unless_its_setter_is_named(shop):
    assert "returned 0.07" in trace(shop, "Account.euros")
    assert "21 self.cents = euros * 100  → self.cents=107.0" in trace(shop, "Account.euros.setter")


def test_a_log_message_takes_an_f_strings_formats(shop):
    message = "{extra:03d} {cents=} {str(extra)!r} {[1, 2][:1]} {password!r}"
    placed = shop.call("debug_set_breakpoint", file="fees.py", line=3, log_message=message).data
    shop.call("run_app", path="mocking.py")
    shop.printed("005 cents=50 '5' [1] <masked>")
    shop.call("debug_remove_breakpoint", breakpointId=placed["id"])


def test_a_compiled_module_cannot_be_stopped_in_and_says_so(shop):
    places = [{"file": "fast.py", "line": 2}, {"file": "fees.py", "line": 2}]
    why = "Python loads the compiled fast.cpython-313-x86_64-linux-gnu.so in its place"
    assert f"fast.py:2 cannot bind: {why}" in shop.text("exec_shell", command="python mocking.py", breakpoints=places)
    assert f"fast.py:2: {why}" in resume(shop)
    with pytest.raises(Problem, match=why):
        trace(shop, "add", file="fast.py")
