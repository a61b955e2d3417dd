"""`fails` knows what was edited since the last commit, though the sandbox has no repository."""

import os
import textwrap

import pytest

from reflexbox.files import edits
from reflexbox.link import uncommitted
from reflexbox.link.project import Project
from tests.support.diagnoses import places
from tests.support.forges import committed, git
from tests.support.machine import write_files

EDITED = "has an uncommitted edit"
PROJECT = {
    "requirements.txt": "pytest",
    "store.py": """
        ROWS = {}
        def key(name):
            name = name.strip()
            return name.casefold()
        def put(name, count):
            ROWS[key(name)] = count
        def find(name):
            return ROWS.get(key(name))
    """,
    "report.py": """
        import store
        def line(name):
            count = store.find(name)
            if count is None:
                missing = name.title()
                return f"{missing}: none"
            return f"{name}: {count}"
        def unused():
            return 1
    """,
    "test_report.py": """
        import report, store
        def test_plain():
            store.put("nut", 2)
            assert report.line("nut") == "nut: 2"
        def test_capitals(tmp_path):  # for which no changes are tried, so the edits alone decide
            store.put("bolt", 3)
            assert report.line("BOLT") == "BOLT: 3"
    """,
}
PROJECT = {name: textwrap.dedent(text).lstrip() for name, text in PROJECT.items()}


def replace(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def diagnosis(session):
    found = session.call("diagnose", symptom="fails", command="pytest").data
    return places(found), [
        at for at, each in zip(places(found), found["suspects"], strict=True) if EDITED in each["note"]
    ]


def test_the_users_edit_comes_first_if_the_failing_test_ran_it(machine, start):
    folder = committed(machine.project(PROJECT))
    replace(folder / "store.py", "name.casefold()", "name[:40]")
    replace(folder / "report.py", "return 1", "return 2")
    session = start(folder, "--shell", "store.py")
    ranked, edited = diagnosis(session)
    assert ranked[0] == "store.py:4" and edited == ["store.py:4"] and ranked[1].startswith("report.py")

    git(folder, "commit", "-am", "Second")
    ranked, edited = diagnosis(session)
    assert ranked[0].startswith("report.py") and not edited

    replace(folder / "store.py", "name.strip()", "name.lstrip()")
    replace(folder / "report.py", "name.title()", "name.upper()")
    reply = session.text("diagnose", symptom="fails", command="pytest")
    assert f"1. report.py:5 in line: {EDITED}" in reply
    assert "Other edited lines that took part: store.py:3 `name = name.lstrip()`" in reply


def test_an_edit_in_the_session_counts_too_but_for_what_it_prints(start):
    session = start(PROJECT, "--shell", "store.py")
    session.sh("sed -i 's/name.casefold()/name[:40]/; 2a\\    print(name)' store.py")
    ranked, edited = diagnosis(session)
    assert ranked[0] == "store.py:5" and edited == ["store.py:5"]
    session.sh("printf 'import report\\nname = None\\nreport.line(name)\\nprint = 1' > bug.py")
    reply = session.text("diagnose", symptom="fails", command="python bug.py")
    assert "AttributeError" in reply and EDITED not in reply


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        (b"a\nb\nc\n", set()),
        (b"a \r\nb\r\nc", set()),
        (b"a\n  b\nc\n", {2}),
        (b"a\nnew\nnewer\nb\nc\n", {2, 3}),
        (b"a\nc\n", {1, 2}),
        (b"a\n\xff\nc\n", {2}),
    ],
)
def test_edited_lines(present, expected):
    assert edits.edited_lines(edits.surviving(b"a\nb\nc\n", present), present) == expected


def test_a_deletion_is_put_down_to_the_code_round_it():
    assert edits.edited_lines(edits.checksums(b"a\n# b\ngone\n\nc\n"), b"a\n# b\n\nc\n") == {1, 4}


def test_the_link_tells_nothing_of_a_line_that_was_taken_out_and_runs_no_filter(tmp_path):
    files = {"app/keys.py": "KEY = 'a secret'\nkept = 1\n", "app/same.py": "", "app/notes.txt": "", "other.py": ""}
    root = committed(write_files(tmp_path / "repository", files))
    git(root, "config", "filter.own.clean", f"touch {tmp_path}/ran")
    edited = {"app/keys.py": "kept = 1\n", "app/new é.py": "x = 1\n", "app/notes.txt": "more", "other.py": "y = 1\n"}
    write_files(root, edited | {".gitattributes": "* filter=own"})
    expected = {"keys.py": [edits.GONE, *edits.checksums(b"kept = 1")], "new é.py": []}
    assert uncommitted.originals(Project(root / "app")) == expected
    assert not (tmp_path / "ran").exists()


def test_nothing_is_edited_with_no_commit_or_past_the_limit(tmp_path):
    root = write_files(tmp_path, {"a.py": "x = 1\n"})
    assert uncommitted.originals(Project(root)) == {}
    write_files(committed(root), {f"{number}.py": "" for number in range(edits.MOST_FILES + 1)})
    assert uncommitted.originals(Project(root)) == {}


def test_the_line_ends_of_a_checkout_are_no_edits(tmp_path):
    root = committed(write_files(tmp_path, {f"{number}.py": "x = 1\n" for number in range(edits.MOST_FILES + 1)}))
    git(root, "config", "core.autocrlf", "true")
    git(root, "rm", "-r", ".")
    git(root, "checkout", "HEAD", ".")
    (root / "0.py").write_bytes((root / "1.py").read_bytes() + b"y = 2\r\n")
    os.utime(root / "1.py", (0, 0))
    index = (root / ".git/index").read_bytes()
    assert uncommitted.originals(Project(root)) == {"0.py": edits.checksums(b"x = 1")}
    assert (root / ".git/index").read_bytes() == index and (root / "1.py").read_bytes() == b"x = 1\r\n"
