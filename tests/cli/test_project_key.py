"""A project stays the same one when the host's name changes."""

import json
import sys

from tests.support.model import ScriptedModel
from tests.support.reviewing import reviewer


def rename(machine, name):
    code = f"import socket; socket.gethostname = lambda: {name!r}; from reflexbox.__main__ import main; main()"
    machine.program = [sys.executable, "-P", "-c", code]


def test_sessions_notes_and_reviews_outlast_the_hosts_name(new_machine):
    with ScriptedModel(reviewer({}, {})) as model:
        machine = new_machine(REFLEXBOX_RUNTIME="local", **model.env)
        rename(machine, "at-home.local")
        first = machine.start({"app.py": "print(1)"}, "app.py")
        first.call("remember", text="It prints.")
        review = json.loads(machine.run("review", "--all", "--json", cwd=first.folder, check=True).stdout)["id"]

    rename(machine, "dhcp-7.office.example")
    second = machine.start(first.folder, "app.py")
    assert "It prints." in second.text("reflexive_self_knowledge")
    second.remove()

    (machine.data / "machine").unlink()  # as after an upgrade from a release that kept no name
    assert "It prints." in machine.run("call", "reflexive_self_knowledge", cwd=first.folder, check=True).stdout
    assert review in machine.run("review", "status", cwd=first.folder, check=True).stdout
    machine.run("plan", "--session", first.id, "--save", cwd=first.folder, check=True)
    assert "no session" in machine.run("call", cwd=machine.project({"app.py": ""})).stderr
