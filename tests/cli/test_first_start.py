"""The first command starts the server."""

import fcntl

from tests.support.machine import eventually


def test_two_first_commands_share_the_server_of_whichever_wins(new_machine):
    machine = new_machine()
    machine.data.mkdir()
    log = machine.data / "server.log"
    with (machine.data / "start.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # the winner cannot announce itself until the other has lost
        commands = [machine.spawn("ls", "--json") for _ in range(2)]
        eventually(lambda: log.exists() and "A server already runs" in log.read_text())
    assert [(each.communicate()[0].strip(), each.returncode) for each in commands] == [("[]", 0)] * 2
    assert log.read_text().count("Reflexbox is up") == 1
