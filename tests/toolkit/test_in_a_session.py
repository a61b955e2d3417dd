import pytest

from reflexbox.errors import Problem


def test_git_has_someone_to_commit_as(start):
    session = start({"app.sh": ""}, "--shell", "app.sh")
    assert (
        session.sh("git init -q /tmp/new; cd /tmp/new; git commit -q --allow-empty -m first; git log --format=%an")
        == "Reflexbox\n"
    )


def test_the_guard_the_guide_and_the_note(start, machine):
    session = start({"app.sh": "", "a.json": '{"id": 7}'}, "--shell", "app.sh")
    with pytest.raises(Problem, match=r"Try: jq '.key' a.json"):
        session.call("exec_shell", command="touch ran; grep id a.json")
    assert session.sh("ls; grep -c id a.json # raw") == "a.json\napp.sh\n1\n"
    advised = session.call("exec_shell", command="ps | awk 'NR == 1 {print $1}'")
    assert advised.text.startswith("PID\n")
    assert "Use jc" in advised.text

    assert "gron | grep id" in session.text("reflexive_self_knowledge", topic="reference/toolkit")
    assert "[running]" in session.text("reflexive_self_knowledge", topic="virtual environment untracked")

    session.call("remember", text="Tests: make check")
    later = start(session.folder, "app.sh")
    assert later.text("reflexive_self_knowledge").endswith("Tests: make check")
    assert machine.run("toolkit", "note", later.id).stdout == "Tests: make check\n"
    assert machine.run("toolkit", "note", later.id, "--clear").stdout == "The note is empty.\n"
