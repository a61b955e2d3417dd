"""Drives a command under the debugger."""

PATIENT = 600_000
"""It may have to be compiled."""


def stop_at(session, command, file, line, **options):
    breakpoints = [{"file": file, "line": line} | options]
    reply = session.call("exec_shell", command=command, timeout=PATIENT, breakpoints=breakpoints)
    assert "Paused (breakpoint" in reply.text, reply.text
    return {each["name"]: each["value"] for each in session.call("debug_get_state").data["stop"]["locals"]}


def resume(session):
    return session.text("debug_resume", wait=PATIENT)
