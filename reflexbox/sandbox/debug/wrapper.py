"""`wrapper.py LANGUAGE PORT SETTINGS PROGRAM ARGUMENT...` runs a program under its debugger, for `go` or `cargo`.

It dials the supervisor as a Python or Node process would, and passes the protocol between that and an adapter of its
own, to which it names the program. It ends as the program does. It runs alone, outside our package.
"""

import atexit
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

Json = dict[str, Any]
DELVES_EXIT = re.compile(r"Process \d+ has exited with status (-?\d+)")
SERVING = ("exec", "--headless", "--accept-multiclient", "--check-go-version=false", "--log-dest=/dev/null")
"""So Delve speaks DAP, and beside it its own API for a diagnosis."""
DISCONNECT = {"seq": 2**30, "type": "request", "command": "disconnect", "arguments": {"terminateDebuggee": True}}


def messages(stream: IO[bytes]) -> Iterator[Json]:
    with suppress(OSError):
        while header := stream.readline():
            stream.readline()
            yield json.loads(stream.read(int(header.partition(b":")[2])))


def send(connection: socket.socket, message: Json) -> None:
    body = json.dumps(message).encode()
    with suppress(OSError):
        connection.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


def start_lldb() -> tuple[subprocess.Popen[bytes], socket.socket]:
    near, far = socket.socketpair()
    with far:
        return subprocess.Popen(["lldb-dap"], stdin=far.fileno(), stdout=far.fileno()), near


def start_delve(argv: list[str], supervisor: socket.socket) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """It tells which process it has started only through its own API."""
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp())
    process = subprocess.Popen(["dlv", *SERVING, f"--listen=unix:{folder}/delve", argv[0], "--", *argv[1:]])
    near = socket.socket(socket.AF_UNIX)
    while near.connect_ex(f"{folder}/delve"):
        if process.poll() is not None:  # it has said why
            sys.exit(1)
        time.sleep(0.005)
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as api:
        api.connect(f"{folder}/delve")
        api.sendall(b'{"id": 1, "method": "RPCServer.ProcessPid", "params": [{}]}')
        pid = json.loads(api.makefile().readline())["result"]["Pid"]
        send(supervisor, {"type": "event", "event": "process", "body": {"systemProcessId": pid}})
    return process, near


def main(language: str, port: str, settings: str, program: str, *arguments: str) -> int:
    try:
        supervisor = socket.create_connection(("127.0.0.1", int(port)))
    except OSError:  # the command has outlived its debugger
        os.execv(program, [program, *arguments])
    path = os.path.abspath(program)
    process, adapter = start_lldb() if language == "rust" else start_delve([path, *arguments], supervisor)
    launch = json.loads(settings) | {"program": path, "args": arguments, "cwd": os.getcwd()}

    def forward() -> None:
        for message in messages(supervisor.makefile("rb")):
            send(adapter, message | {"arguments": launch} if message.get("command") == "launch" else message)
        send(adapter, DISCONNECT)

    for each in (supervisor, adapter):
        with suppress(OSError):
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=forward, daemon=True).start()
    status = 1
    for message in messages(adapter.makefile("rb")):
        event, body = message.get("event"), message.get("body") or {}
        if event == "output" and (ended := DELVES_EXIT.match(body["output"])):
            status = int(ended[1])
        elif event == "output" and body.get("category") == "stdout" and language == "rust":
            print(body["output"].replace("\r\n", "\n"), end="", flush=True)  # LLDB gives the program a terminal
        elif event == "exited" and language == "rust":
            status = body["exitCode"]
        elif event == "terminated":
            send(adapter, DISCONNECT)
        elif message.get("request_seq") == DISCONNECT["seq"]:
            break
        else:
            send(supervisor, message)
        if message.get("command") == "launch" and not message["success"]:
            print(f"The debugger could not start {program}: {message.get('message')}", file=sys.stderr)
    process.kill()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
