"""`fails` on a library's test suite, where most failures are a wrong value in an assertion."""

import pytest

PROJECT = {
    "requirements.txt": "pytest\npytest-timeout\npyfakefs",
    "money.py": r'''
        import re

        AMOUNT = re.compile(
            r"(\d+) (\w+)"
        )

        class Money:
            def __init__(self, cents, unit):
                self.cents, self.unit = int(cents), unit.upper()
            def __eq__(self, other):
                return (self.cents, self.unit) == (other.cents, other.unit)
            def __repr__(self):
                return f"{self.cents / 100:.2f} {self.unit}"
            def doubled(self):
                return Money(self.cents * 2, self.unit)
            def halved(self):
                """Rounds up:

                >>> half = Money(3, "eur").halved()
                """
                return Money(self.cents * 50 / 100, self.unit)

        def parse(text):
            if not text:
                raise ValueError("no amount")
            return Money(*AMOUNT.search(text).groups())
    ''',
    "test_money.py": """
        import unittest, pytest
        from money import Money, parse

        def test_arithmetic():
            assert parse("4 eur").doubled().halved() == Money(4, "eur")
        def test_odd_amounts_are_halved_upwards():
            with pytest.raises(ValueError):
                parse("")
            assert parse("3 eur").doubled().halved().halved() == Money(2, "eur")
        def test_parse_negative():
            assert parse("-3 eur") == Money(-3, "eur")
        def test_rates():
            assert Money(1, "eur").doubled().rate
        class Cases(unittest.TestCase):
            def test_halved(self):
                self.assertEqual(Money(1, "eur").halved(), Money(1, "eur"))
    """,
    "cli.py": """
        import sys, money
        def main(verb, text):
            amount = money.parse(text)
            if verb == "halve":
                return amount.halved()
            return amount.doubled()
        print(main(*sys.argv[1:]))
    """,
    "test_cli.py": """
        import subprocess, sys
        def run(*words):
            return subprocess.run([sys.executable, "cli.py", *words], capture_output=True, text=True)
        def test_nothing():
            assert run("double", "").returncode == 1
        def test_double():
            assert run("double", "4 eur").stdout == "0.08 EUR\\n"
        def test_odd():
            assert run("halve", "3 eur").stdout == "0.02 EUR\\n"
    """,
    "units.py": '''
        def dozens(count):
            """
            >>> dozens(13)
            2
            """
            return count // 12
        if __name__ == "__main__":
            __import__("doctest").testmod()
    ''',
    "test_waits.py": """
        import threading
        def test_wait():
            ready = threading.Event()
            ready.wait()
    """,
    "test_deep.py": """
        import pytest
        def descend():
            descend()
        def test_depth():
            with pytest.raises(RecursionError) as caught:
                descend()
            assert {each.path.name for each in caught.traceback} == {"test_deep.py"}
    """,
    "test_many.py": """
        import pytest
        SEEN = []
        @pytest.mark.parametrize("number", range(150))
        def test_clean(number):
            print("x" * 2000)
        @pytest.mark.parametrize("number", range(30))
        def test_leaky(number):
            SEEN.append("x" * (2000 + number))
    """,
    "test_faked.py": """
        import time
        from unittest import mock
        def test_untouched(fs):
            with mock.patch.object(fs, "stat", wraps=fs.stat) as stat:
                time.sleep(0.3)
            stat.assert_not_called()
    """,
    "test_broken.py": "from money import Coin",
    "long.py": "def work():\n" + "    x = 1\n" * 9000,
    "test_long.py": """
        import pytest, long
        @pytest.mark.parametrize("number", range(60))
        def test_work(number):
            long.work()
            assert number
    """,
}


@pytest.fixture(scope="module")
def session(start_shared):
    return start_shared(PROJECT, "--shell", "money.py")


@pytest.fixture(scope="module")
def fails(session):
    return lambda chosen, runner="pytest": session.call("diagnose", symptom="fails", command=f"{runner} {chosen}")


def lines(reply):
    return [each["line"] for each in reply.data["suspects"] if each["file"] == "money.py"]


def test_the_function_that_a_test_is_named_after_comes_first(fails):
    reply = fails("test_money.py -k 'arithmetic or odd'")
    assert [each["function"] for each in reply.data["suspects"] if each["line"] == 21] == ["halved"]
    assert 21 in lines(reply)[:2] and 19 not in lines(reply)
    assert "swallowed" not in reply.text


@pytest.mark.parametrize("chosen", ["odd", "Cases"])
def test_what_the_runner_runs_to_show_a_value_is_not_blamed(fails, chosen):
    reply = fails(f"test_money.py -k 'arithmetic or {chosen}'")
    assert 21 in lines(reply) and 13 not in lines(reply)
    assert "_testMethodName" not in reply.text


def test_a_pattern_is_named_with_the_line_that_uses_it(fails):
    reply = fails("test_money.py -k 'arithmetic or negative'")
    assert 4 in lines(reply)[:3] and "money.py:4: the pattern that money.py:26 uses" in reply.text


def test_a_failure_of_another_kind_is_kept_apart(fails):
    assert fails("test_money.py -k 'arithmetic or negative or rates'").data["notes"][:2] == [
        "Compared 1 failing with 1 passing run.",
        "Left out 1 test with another kind of error, such as test_money.py::test_rates.",
    ]


def test_tests_that_pass_leave_nothing_to_blame(fails):
    assert (
        fails("test_money.py -k arithmetic").text == "No test failed, of 1 that ended.\nThe command exited with code 0."
    )


def test_a_file_that_cannot_be_collected_gives_its_own_error(fails):
    assert fails("test_broken.py").text.startswith("test_broken.py fails with ImportError: cannot import name 'Coin'")


def test_what_a_tests_own_process_ran_counts_for_that_test(fails):
    reply = fails("test_cli.py")
    assert reply.data["finding"].startswith("test_cli.py::test_odd fails"), "the crash that a test expects is not it"
    assert "money.py:21 in halved" in reply.text and "self = Money(cents=3, unit='EUR')" in reply.text
    assert "run by 1 of 1 failing, 0 of 2 passing" in reply.text


def test_a_file_that_was_never_loaded_is_not_blamed(fails):
    assert "cli.py" not in fails("test_money.py -k 'arithmetic or negative'").text


@pytest.mark.parametrize("runner", ["python", "pytest --doctest-modules"])
def test_a_doctest_has_its_example_and_what_that_gave(fails, runner):
    finding = fails("units.py", runner).data["finding"]
    assert finding.endswith("expected 2, got 1 at units.py:3. The likeliest line before it is units.py:6.")


def test_a_test_that_is_ended_by_pytest_timeouts_thread_has_the_line_that_waited(fails):
    finding = fails("test_waits.py --timeout 2 --timeout-method thread").data["finding"]
    assert finding.startswith("test_waits.py::test_wait fails with Timeout: pytest-timeout ended it at test_waits.py:4")


def test_tests_of_thousands_of_lines_each_are_all_counted(fails):
    reply = fails("test_long.py")
    assert "Compared 1 failing with 59 passing runs." in reply.text and reply.data["unseen"] == []


def test_no_line_is_blamed_when_the_runner_refuses_its_arguments(fails):
    reply = fails("test_money.py -k 'odd and'")
    assert reply.data["suspects"] == [] and "Wrong expression passed to '-k'" in reply.text


@pytest.mark.parametrize("file", ["test_deep.py", "test_faked.py"])
def test_a_test_that_would_notice_the_probe_passes_as_it_does_unwatched(fails, file):
    assert fails(file).data["finding"] == "No test failed, of 1 that ended."


def test_pytests_own_records_are_no_growth(session):
    reply = session.call("diagnose", symptom="growing", command="pytest test_many.py", seconds=120)
    assert reply.data["finding"].endswith("most of it made at test_many.py:8, kept by `test_many.SEEN`.")
    assert "TestReport" not in reply.text


def test_a_timeout_that_was_meant_as_seconds_is_pointed_out(session):
    assert "`timeout` is in milliseconds" in session.call("exec_shell", command="sleep 9", timeout=60).text
    assert "milliseconds" not in session.call("exec_shell", command="sleep 9", timeout=1000).text
