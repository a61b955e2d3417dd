import json

from tests.support.machine import write_files

POEM = "one\ntwo\nthree\nfour\nfive\n"


def test_watch_restarts_the_app_on_an_edit(start):
    session = start({"app.py": "import words; print(words.WORD)", "words.py": "WORD = 'old'"}, "--watch", "app.py")
    session.printed("old")
    write_files(session.folder, {"words.py": "WORD = 'new'"})
    session.printed("new", "stdout")
    assert session.exited()["starts"] == 2


def test_edits_on_both_sides_are_merged_or_reported(start):
    files = {"app.py": "", "merges": POEM, "clashes": POEM, "old/gone": "", "wanted": POEM}
    session = start(files, "--shell", "app.py")
    session.sh("sed -i s/one/ONE/ merges clashes wanted # raw")
    edits = {"merges": POEM.replace("five", "FIVE"), "clashes": POEM.replace("one", "1"), 'new "é"\n.sh': "true"}
    write_files(session.folder, edits)
    (session.folder / 'new "é"\n.sh').chmod(0o755)
    (session.folder / "old/gone").unlink()
    (session.folder / "wanted").unlink()

    assert "not synced: clashes, wanted" in session.text("restart_process", wait=0)
    assert session.sh("cat merges") == "ONE\ntwo\nthree\nfour\nFIVE\n"
    assert session.sh("head -qn1 clashes wanted; test ! -e old && ./new*") == "ONE\nONE\n"
    assert (session.folder / "merges").read_text() == edits["merges"]


def test_the_link_comes_back_when_a_stopped_session_is_used(start, machine):
    session = start({"app.py": "print('old')"}, "app.py")
    machine.run("stop", session.id, check=True)
    write_files(session.folder, {"app.py": "print('new')"})
    assert " new\n" in machine.run("call", session.id, "restart_process", '{"wait": 30000}', check=True).stdout


def test_a_command_runs_on_what_its_caller_has_just_edited(start, machine):
    session = start({"app.py": "", "deep/er/word": "old", "clashes": POEM}, "--shell", "app.py")

    def run(command):
        return machine.run("call", session.id, "exec_shell", json.dumps({"command": command}), check=True).stdout

    assert "Synced" not in run("sed -i s/one/ONE/ clashes # raw")
    write_files(session.folder, {"deep/er/word": "new"})
    assert session.sh("cat deep/er/word") == "old", "a program that has not asked for a sync gets none"
    first, *rest = run("cat deep/er/word").splitlines()
    assert first == "[Synced from your machine: deep/er/word]"
    assert "new" in rest
    assert "Synced" not in run("true")

    write_files(session.folder, {"deep/other/made": "made"})
    assert "made" in run("cat deep/other/made").splitlines()
    (session.folder / "deep/other/made").unlink()
    assert "gone" in run("test -e deep/other/made || echo gone").splitlines()

    write_files(session.folder, {"clashes": POEM.replace("one", "1")})
    first, *rest = run("head -n1 clashes").splitlines()
    assert "not synced: clashes" in first
    assert "ONE" in rest
    assert "not synced" not in run("sed -i s/ONE/one/ clashes # raw")
    assert run("head -n1 clashes").splitlines()[:2] == ["[Synced from your machine: clashes]", "1"]
