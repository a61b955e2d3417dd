import pytest

from reflexbox.errors import Code, Problem
from tests.support.needs import need

FILES = {
    "app.py": "",
    "dos.txt": b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\n",
    "twice.txt": "same\nother\nsame\n",
    "long.txt": "".join(f"row {n} {'x' * 50}\n" for n in range(1, 1001)),
    "picture.png": b"\x89PNG\0\0needle",
    "src/née here.py": "needle = 1\n",
    "src/notes.md": "Needle\n",
}


@pytest.fixture(scope="module")
def session(machine):
    need("docker")
    started = machine.start(FILES, "--write", "--shell", "app.py")
    started.sh("ln -s /etc out; ln -s /tmp/new dangling; ln -s src/notes.md inside; mkfifo pipe")
    yield started
    started.remove()


@pytest.mark.parametrize("path", ["../state/app.json", "/etc/passwd", "out/passwd", "dangling", "src/../../x"])
def test_no_path_leads_out_of_the_workspace(session, path):
    for tool, more in [
        ("read_file", {}),
        ("list_directory", {}),
        ("search_files", {"pattern": "root"}),
        ("write_file", {"content": "x"}),
        ("edit_file", {"old_string": "root", "new_string": "x"}),
    ]:
        with pytest.raises(Problem, match="outside the workspace") as raised:
            session.call(tool, path=path, **more)
        assert raised.value.code == Code.DENIED


def test_an_edit_keeps_line_ends_and_every_other_byte(session):
    reply = session.text("edit_file", path="dos.txt", old_string="one\ntwo", new_string="1\n1½\n2")
    assert reply.startswith("Edited dos.txt at line 1:\n1\t1\n2\t1½")
    kept = bytes.fromhex(session.sh("od -An -v -tx1 dos.txt"))
    assert kept == "\ufeff1\r\n1½\r\n2\r\n".encode() + b"caf\xe9\r\n"


def test_an_ambiguous_or_absent_match_changes_nothing(session):
    with pytest.raises(Problem, match=r"2 times \(lines 1, 3\)"):
        session.call("edit_file", path="twice.txt", old_string="same", new_string="x")
    with pytest.raises(Problem, match="nearest is line 2: 'other'"):
        session.call("edit_file", path="twice.txt", old_string="othor", new_string="x")
    assert session.sh("cat twice.txt") == FILES["twice.txt"]
    session.call("edit_file", path="twice.txt", old_string="same", new_string=r"\1", replace_all=True)
    assert session.sh("cat twice.txt") == "\\1\nother\n\\1\n"


def test_a_long_file_is_read_in_pages(session):
    page = session.call("read_file", path="long.txt")
    following = len(page.data["lines"]) + 1
    assert page.text.endswith(f"[The file has 1000 lines. Continue with offset={following}.]")
    assert session.text("read_file", path="long.txt", offset=following).startswith(f"{following}\trow {following} ")


@pytest.mark.parametrize(
    ("path", "said"),
    [("gone", "does not exist"), ("src", "not a file"), ("pipe", "not a file"), ("picture.png", "binary")],
)
def test_what_cannot_be_read_says_why(session, path, said):
    with pytest.raises(Problem, match=said):
        session.call("read_file", path=path)


def test_search_and_list(session):
    assert session.text("search_files", pattern=r"needle\s") == "src/née here.py:1: needle = 1"
    assert session.text("search_files", pattern="needle", ignore_case=True, glob="*.md") == "src/notes.md:1: Needle"
    assert session.text("search_files", pattern="root:x") == "No matches."
    assert session.text("list_directory", path="src") == "notes.md 7\nnée here.py 11"
    assert session.text("read_file", path="inside") == "1\tNeedle"
    assert session.text("read_file", path=str(session.folder / "src/notes.md")) == "1\tNeedle"


def test_a_search_shows_the_lines_around_its_matches(session):
    session.sh("mkdir around; seq 30 > around/a; seq 5 > around/b; yes $(printf %0900d 7) | head -50 > around/wide")
    found = session.text("search_files", pattern="^(1|3|20)$", path="around/a", context=1)
    assert found == "[around/a]\n1\t1\n2\t2\n3\t3\n4\t4\n[around/a]\n19\t19\n20\t20\n21\t21"
    assert session.text("search_files", pattern="^[45]$", path="around/b", context=3).endswith("4\t4\n5\t5")
    too_much = session.text("search_files", pattern="7", path="around/wide", context=40)
    assert too_much.startswith("around/wide:1: 0") and too_much.endswith("Narrow the pattern, the path or the glob.]")
    session.sh("rm -r around")


def test_wrong_arguments_name_the_right_ones(session):
    with pytest.raises(Problem, match=r"file: Extra inputs.*read_file takes path, offset, limit"):
        session.call("read_file", file="app.py")


def test_written_text_follows_the_file(session):
    session.sh(r"printf '# coding: latin-1\r\nA = \047\366\047\r\n' > old.py")
    assert session.text("read_file", path="old.py").endswith("2\tA = 'ö'")
    session.call("edit_file", path="old.py", old_string="'ö'", new_string="'ö'\nB = 'Åre'")
    assert session.sh("python3 -c 'import old; print(old.A, old.B)'") == "ö Åre\n"
    session.call("write_file", path="old.py", content="# coding: latin-1\nA = 'é'\n")
    assert bytes.fromhex(session.sh("od -An -v -tx1 old.py")) == b"# coding: latin-1\r\nA = '\xe9'\r\n"


def test_a_huge_old_string_is_answered(session):
    session.sh("python3 -c \"print('ab\\n' * 2_000_000 + 'end')\" > huge")
    with pytest.raises(Problem, match="not in huge"):
        session.call("edit_file", path="huge", old_string="ab\n" * 1_700_000 + "x", new_string="")
    session.call("edit_file", path="huge", old_string="ab\n" * 1_700_000 + "end", new_string="")
    assert session.sh("wc -l < huge; rm huge") == "300001\n"


def test_python_runs_each_of_several_quick_edits_of_one_length(session):
    for number in range(5):
        session.call("write_file", path="quick.py", content=f"print({number})")
        assert session.sh("python -c 'import quick'") == f"{number}\n"


def test_an_edit_keeps_each_line_end_of_a_file_that_has_both_kinds(session):
    session.sh(r"printf 'a\r\nb\nc\r\n' > mixed")
    session.call("edit_file", path="mixed", old_string="a\nb\nc", new_string="a\nb\nd")
    assert bytes.fromhex(session.sh("od -An -v -tx1 mixed")) == b"a\r\nb\nd\r\n"


def test_a_search_takes_braces_and_either_line_end_and_tells_of_ignored_files(session):
    session.sh(r"printf 'last\r\n' > ends.txt")
    assert session.text("search_files", pattern="^last$", glob="*.{txt,md}") == "ends.txt:1: last"
    session.sh("echo '*.log' > .gitignore; echo hidden > app.log")
    assert session.text("search_files", pattern="hidden").endswith("which `path` can name: app.log.")
    assert session.text("search_files", pattern="hidden", path="app.log") == "app.log:1: hidden"
