"""Drives a session's debugger by the `@marks` in the comments of its source."""

import re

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
