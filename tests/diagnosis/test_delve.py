"""The start of Delve, with a stand-in that draws out the moment between its `bind` and its `listen`."""

import sys

import pytest

from reflexbox.sandbox.diagnosis.looks.delve import serving

LATE = """
import socket, sys, time
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[2].removeprefix("--listen=unix:"))
time.sleep(0.3)
server.listen()
client, _ = server.accept()
client.recv(1000)
client.sendall(b'{"id": 1, "result": {"Pid": 7}}\\n')
"""


@pytest.mark.anyio
async def test_a_socket_at_which_nobody_listens_yet_is_waited_for(tmp_path):
    (tmp_path / "dlv").write_text(f"#!{sys.executable}\n{LATE}")
    (tmp_path / "dlv").chmod(0o755)
    async with serving([], {"PATH": str(tmp_path)}) as delve:
        assert await delve.ask("ProcessPid") == {"Pid": 7}
