"""Python reads a failure's locals when it is reported, which may be well after it was raised."""

import pytest

CHANGED = r"""
    import sys
    DIGIT, QUOTED = "\d", "\"\\"
    def kept(rows):
        errors = []
        for row in rows:
            try:
                int(row)
            except ValueError as error:
                errors.append(error)
        raise errors[0]
    def tidied(rows, size=2):
        try:
            assert len(rows) == size
        finally:
            rows.clear()
    def plain(rows):
        try:
            count = int(rows[1])
        except KeyError:
            rows = None
    globals()[sys.argv[1]](["1", "bad", "3"])
"""


@pytest.fixture(scope="module")
def python(start_shared):
    return start_shared({"changed.py": CHANGED, "main.py": ""}, "--shell", "main.py")


@pytest.mark.parametrize(("function", "names"), [("kept", ["errors, row"]), ("tidied", ["rows"]), ("plain", [])])
def test_locals_that_may_have_changed_since_the_error_are_named(python, function, names):
    command = f"python changed.py {function}"
    shown = python.call("exec_shell", command=command).data["evidence"]["suspects"][0]["locals"]
    assert [each["value"] for each in shown if each["name"] == "(may have changed since)"] == names


def test_reading_the_source_repeats_none_of_pythons_warnings(python):
    printed = python.text("exec_shell", command="python -W always changed.py tidied")
    assert printed.count("Warning:") == 1 and "(may have changed since) = rows" in printed
