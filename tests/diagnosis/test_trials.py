"""`fails` runs a failed Python test again: alone, after other tests, and on slightly changed code."""

import ast
import json
import re
from pathlib import Path

import pytest

from reflexbox.sandbox.diagnosis.digests.mutants import Mutants
from tests.support.machine import eventually

PROJECT = {
    "requirements.txt": "pytest\npytest-xdist",
    "app.py": "",
    "postage.py": """
        from __future__ import annotations

        class Tariff:
            def price(self, grams: Unknown):
                return 300

        class Letters(Tariff):
            def __init__(self):
                self.__bands = [(100, 90), (250, 150)]

            def price(self, grams):
                def cents(band: Unknown):
                    return band[1]
                for band in self.__bands:
                    if grams < band[0]:
                        return cents(band)
                return super().price(grams)

        def total(weights):
            tariff = Letters()
            prices = [tariff.price(each) for each in weights]
            return sum(prices)
    """,
    "test_postage.py": """
        import unittest

        def total(*weights):
            import postage
            return postage.total(weights)

        class Cases(unittest.TestCase):
            def test_a(self):
                self.assertEqual(total(100), 90)
            def test_b(self):
                self.assertEqual(total(250, 10), 240)
            def test_c(self):
                self.assertEqual(total(99, 101, 251), 540)
    """,
    "rates.py": """
        RATES = {"eur": 1, "yen": 160}
        def convert(cents, unit):
            return cents * RATES[unit]
        def quote(cents, **rates):
            known = RATES
            known.update(rates)
            return cents * known["eur"]
    """,
    "test_rates.py": """
        import os, tempfile, pytest
        from rates import convert, quote

        TURNS = tempfile.TemporaryFile(buffering=0)

        @pytest.mark.parametrize("cents", range(3))
        def test_before(cents):
            assert convert(cents, "yen") == 160 * cents
        def test_quote():
            assert quote(1, eur=2) == 2
        def test_nothing():
            assert convert(0, "eur") == 0
        def test_convert():
            assert convert(5, "eur") == 5
        def test_every_other_time():
            TURNS.write(b".")
            assert convert(TURNS.tell() % 2, "eur") == 0
        def test_saved(tmp_path):
            (tmp_path / "sum").write_text(str(convert(1, "eur")))
            assert (tmp_path / "sum").read_text() == "one"
    """,
    "kept/precious.txt": "all of it",
    "tidy.py": """
        import contextlib, os, shutil, socket, subprocess

        LOG = open("kept/log.txt", "a", buffering=1)
        HARMS = [
            lambda: LOG.write("harm"),
            lambda: open("kept/precious.txt", "w").close(),
            lambda: os.truncate("kept/precious.txt", 1),
            lambda: os.rename("kept/precious.txt", "kept/moved.txt"),
            lambda: shutil.rmtree("kept"),
            lambda: subprocess.run(["rm", "-r", "kept"]),
        ]

        def harm():
            for each in HARMS:
                with contextlib.suppress(OSError):
                    each()
            try:
                socket.socket().close()
            except PermissionError:
                return "refused"

        def tidy(dry_run):
            left = 3
            while left:
                left -= 1
            if dry_run:
                return "nothing"
            return harm()
    """,
    "test_tidy.py": """
        from tidy import tidy
        def test_tidy():
            assert tidy(dry_run=True) == "refused"
    """,
}
BOUNDARY = (
    "postage.py",
    "the test passes with `grams <= band[0]` for `grams < band[0]`, and that mends 1 of 1 other failing test, "
    "and that breaks none of 1 passing test tried",
)


@pytest.fixture(scope="module")
def session(start_shared):
    return start_shared(PROJECT, "--shell", "app.py")


def fails(session, command):
    return session.call("diagnose", symptom="fails", command=command, seconds=600).data


def first(found):
    return found["suspects"][0]["file"], found["suspects"][0]["note"].partition(";")[0]


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q -W error test_postage.py | tail -3",
        "pytest -q -n 2 test_postage.py test_rates.py::test_before",
        "pytest -q test_rates.py::test_nothing; python -m unittest test_postage",
    ],
)
def test_the_change_that_makes_a_test_pass_is_found_and_checked_on_the_others(session, command):
    assert first(fails(session, command)) == BOUNDARY


def test_so_it_is_on_the_oldest_python(start):
    old = start(PROJECT | {"requirements.txt": ""}, "--shell", "--toolchain", "python@3.8", "app.py")
    assert first(fails(old, "python -m unittest test_postage")) == BOUNDARY


def test_the_command_runs_once_and_no_copy_of_it_is_left(session):
    fails(session, "pytest -q test_postage.py >> /tmp/once.log")
    printed = session.sh("cat /tmp/once.log")
    assert re.findall(r"\d+ failed, \d+ passed|warning", printed) == ["2 failed, 1 passed"]
    assert eventually(lambda: "reflexbox-trial" not in session.sh("cat /proc/[0-9]*/comm || true"))


def test_the_top_of_a_file_is_not_blamed_on_the_test_that_imported_it(session):
    found = fails(session, "pytest -q test_postage.py -k 'test_a or test_c'")
    assert [each["source"] for each in found["suspects"] if not each["function"]] == []


def test_a_test_that_passes_alone_is_traced_to_the_one_that_spoils_it(session):
    found = fails(session, "pytest -q test_rates.py -k 'not saved and not every'")
    assert "It passes alone, and fails after test_rates.py::test_quote." in found["notes"]
    assert first(found)[1].startswith("the test passes with `RATES.copy()` for `RATES`")
    # To leave out the update would break the earlier test.
    assert not any("the test passes" in each["note"] for each in found["suspects"] if "update" in each["source"])


def test_a_test_that_fails_by_turns_is_said_to_and_no_change_gets_the_credit(session):
    found = fails(session, "pytest -q test_rates.py::test_every_other_time")
    assert "It fails only at times: in 2 of 4 runs alone." in found["notes"]
    assert "passes with" not in json.dumps(found)


def test_a_test_that_needs_to_write_is_left_alone(session):
    found = fails(session, "pytest -q test_rates.py::test_saved")
    assert [each.partition(",")[0] for each in found["unseen"]] == ["Changes to the code"]


def test_changed_code_harms_no_file_and_opens_no_socket_and_may_loop_for_ever(session):
    found = fails(session, "pytest -q test_tidy.py")
    assert "the test passes with `False` for `dry_run`" in json.dumps(found)
    assert session.sh("cd kept && ls && cat *") == "log.txt\nprecious.txt\nall of it"


def test_an_error_is_not_put_into_words_before_the_app_has_handled_it(start):
    files = {
        "app.py": """
            class Refused(Exception):
                def __str__(self):
                    return ", ".join(self.args[0])
            def check():
                raise Refused(iter(["late"]))
            try:
                check()
            except Refused as error:
                raise SystemExit(0 if str(error) == "late" else 7)
        """
    }
    assert "The command exited with code 0." in fails(start(files, "--shell", "app.py"), "python app.py")["notes"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    ],
)
def test_a_change_lands_in_its_place_however_the_file_was_saved(tmp_path, saved):
    (path := tmp_path / "a.py").write_bytes(saved('def fits(name):\n\treturn len("é" + name) < 3\n'))
    mutants, line, names = Mutants(path), len(path.read_bytes().splitlines()), {}
    [change] = (each for each in mutants.of(line) if "<=" in each.new)
    exec(mutants.source(line, change), names)
    assert [names["fits"](each) for each in ("ab", "abc")] == [True, False]


def test_changes_of_a_real_module_compile_and_move_no_line():
    path = Path(json.decoder.__file__)
    mutants, lines = Mutants(path), range(len(path.read_text().splitlines()))
    starts = {
        (each.name, each.lineno) for each in ast.walk(ast.parse(path.read_text())) if hasattr(each, "decorator_list")
    }
    sources = [mutants.source(line, each) for line in lines for each in mutants.of(line)]
    assert len(sources) > 500
    for source in sources:
        compile(source, "changed", "exec")
        functions = (each for each in ast.walk(ast.parse(source)) if isinstance(each, ast.FunctionDef))
        assert {(each.name, each.lineno) for each in functions} <= starts
