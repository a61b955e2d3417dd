"""Drives a session's debugger by the `@marks` in the comments of its source."""

import re
import socket
from contextlib import suppress

from reflexbox.sandbox.debug.framing import Decoder, encode
from tests.support.machine import eventually

PATIENT = 60_000


class Debugged:
    def __init__(self, session, source):
        self.session, self.source = session, source
        self.call, self.text = session.call, session.text

    def line(self, mark):
        lines = (self.session.folder / self.source).read_text().split("\n")
        return next(number for number, text in enumerate(lines, 1) if re.search(rf"@{mark}\b", text))

    def set(self, mark, **options):
        return self.call("debug_set_breakpoint", file=self.source, line=self.line(mark), **options).data

    def breakpoints(self):
        return self.call("debug_list_breakpoints").data["breakpoints"]

    def clear(self):
        for each in self.breakpoints():
            self.call("debug_remove_breakpoint", breakpointId=each["id"])

    def send(self, line):
        self.call("send_input", input=line, wait=0)

    def stop(self, tool="debug_get_state", **arguments):
        """The stop that a tool replies with, with its text, its line and its locals' values at hand."""
        reply = self.call(tool, **{"wait": PATIENT} | arguments)
        stop = reply.data.get("stop")
        assert stop, (reply.text, self.session.lines("all")[-20:])
        values = {each["name"]: each["value"] for each in stop["locals"]}
        return stop | {"text": reply.text, "line": stop["frames"][stop["frame"]]["line"], "values": values}

    def run_on(self):
        if self.call("debug_get_state").data["stop"]:
            self.call("debug_resume", wait=0)

    def finish(self, line, output):
        """Send a line, and wait until the app has printed one more `output`."""
        before = self.session.lines().count(output)
        self.send(line) if line else self.run_on()
        eventually(lambda: self.session.lines().count(output) > before)

    def trace(self, function, provoke, **options):
        options |= {"file": self.source, "function": function}
        assert "stays set" in self.text("debug_trace", wait=0, **options)
        provoke()
        return self.call("debug_trace", wait=PATIENT, **options)


class Ide:
    """A client of the Debug Adapter Protocol on a loopback port."""

    def __init__(self, port):
        def dial():
            with suppress(ConnectionRefusedError):
                return socket.create_connection(("127.0.0.1", port), timeout=60)

        self.socket, self.decoder, self.unread = eventually(dial), Decoder(), []
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, command, **arguments):
        self.socket.sendall(encode({"seq": 1, "type": "request", "command": command, "arguments": arguments}))

    def next(self, **wanted):
        while not (found := next((each for each in self.unread if wanted.items() <= each.items()), None)):
            data = self.socket.recv(65536)
            assert data, self.unread
            self.unread += self.decoder.feed(data)
        self.unread.remove(found)
        assert found.get("success", True), found
        return found.get("body")

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.next(type="response", command=command)

    def close(self):
        self.socket.close()
