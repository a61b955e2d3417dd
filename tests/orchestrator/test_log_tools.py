import pytest

from reflexbox.errors import Problem
from tests.support.needs import need

FLOOD = """
    import sys
    for n in range(1, 1_000_001):
        sys.stdout.write(f"line {n}\\n")
    print("Trouble at the end", file=sys.stderr)
"""


def test_a_million_lines_are_all_kept_and_searchable(start, machine):
    session = start({"app.py": FLOOD}, "app.py")
    assert session.exited()["exit_code"] == 0
    printed = machine.run("logs", session.id, "--type", "stdout", check=True).stdout
    assert printed == "".join(f"line {n}\n" for n in range(1, 1_000_001))

    assert session.text("search_logs", query="LINE 765432", context=1).splitlines() == [
        "1 matching line.",
        "765432 line 765431",
        "765433 line 765432",
        "765434 line 765433",
    ]
    assert session.call("search_logs", query=r"^line \d{2}0000$", regex=True).data["total"] == 90
    assert session.call("search_logs", query="e", type="stderr").data["total"] == 1
    assert session.text("get_output_logs", type="error").endswith("[stderr] Trouble at the end")

    page = session.call("get_output_logs", after=1, count=5000)
    cursor = page.data["cursor"]
    assert len(page.text.encode()) <= 12_000
    assert page.text.endswith(f"Continue with after={cursor}.]")
    assert page.data["lines"][-1]["text"] == f"line {cursor - 1}"
    assert session.call("get_output_logs", after=cursor, count=1).data["lines"][0]["text"] == f"line {cursor}"


def test_bad_patterns_get_an_answer(start):
    session = start({"app.py": "print('a' * 60 + '!')"}, "app.py")
    session.exited()
    for pattern in ("(", "^(a|aa)+$"):
        with pytest.raises(Problem, match=r"pattern|narrower"):
            session.call("search_logs", query=pattern, regex=True)
    assert session.call("search_logs", query="(").data["total"] == 0


def test_rotation_is_said_to_whoever_reads_from_the_start(new_machine):
    need("docker")
    machine = new_machine(REFLEXBOX_MAX_LOG_MB="1")
    session = machine.start({"app.sh": "seq 500000"}, "app.sh")
    session.exited()
    assert "dropped when the log rotated" in session.text("get_output_logs", after=0).splitlines()[0]
    printed = machine.run("logs", session.id)
    assert "dropped when the log rotated" in printed.stderr
    assert printed.stdout.endswith("499999\n500000\n")


def test_a_line_is_matched_without_its_colours(start):
    session = start({"app.py": r"print('plain'); print('\"\033[35mGET /boom\033(B\033[m\" 500'); input()"}, "app.py")
    assert session.text("wait_for", pattern='"GET /boom" 500').startswith("Matched")
    for regex in (True, False):
        assert session.text("search_logs", query='"GET /boom" 500', regex=regex).startswith("1 matching line.")
