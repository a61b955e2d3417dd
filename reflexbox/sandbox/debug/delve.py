"""Go under Delve. Delve is the app's process, so the program inherits its stdin, stdout and stderr."""

import re
import shlex

from reflexbox.sandbox.debug.adapter import Adapter, Json, Setup
from reflexbox.sandbox.debug.compiled import as_the_app, dialling_in, find_adapter, wrapper
from reflexbox.sandbox.gobytes import as_text

FLAGS = ("-gcflags=all=-N -l -dwarf=true", "-ldflags=-s=0 -w=0", "-trimpath=false", "-count=1", "-timeout=0")
"""For `go run` and `go test`, which would strip what Delve reads, reuse a result, or end a test that is paused."""
EXIT = re.compile(r"Process \d+ has exited with status (-?\d+)")
PACKAGES = re.compile(r"""(?<![\w"./-])(?:[\w.-]+/)*[a-z]\w*\.(?=[A-Za-z]\w* ?\{)""")
SIZES = re.compile(r"(?<![\w\"])\[\][\w.*/\[\]]+(?: \{\})? len: \d+, cap: \d+, ")
BYTES = re.compile(r"\[\]uint8 len: \d+, cap: \d+, \[(\d[\d,]*?)(,\.\.\.\+\d+ more)?\]")


class Delve(Adapter):
    def variable(self, variable: Json) -> Json | None:
        value = str(variable.get("value", ""))
        if variable["name"].startswith("~r") and "(return" not in variable["name"]:
            return None  # the slot of an unnamed result, which is zero until the return
        if not value.startswith('"'):
            value = BYTES.sub(lambda each: as_text(each[1].split(","), goes_on=bool(each[2])) or each[0], value)
            value = re.sub(r"^(-?\d+) = 0x[0-9a-f]+$", r"\1", SIZES.sub("", PACKAGES.sub("", value)))
        return variable | {"value": value}

    def is_in_passing(self, frames: list[str]) -> bool:
        """Go preempts a busy goroutine by a signal, and Delve loses the frame that it interrupted."""
        return "runtime.sigtramp" in frames

    def is_whole(self, variable: Json) -> bool:
        return len(variable["value"]) < 200 and not re.search(r"\.\.\.|\(0x|\*\)\(", variable["value"])

    def exception(self, info: Json) -> tuple[str | None, str | None]:
        return info.get("exceptionId"), str(info.get("description", "")).strip('"')

    def event(self, name: str, body: Json) -> tuple[str, Json]:
        if name == "output" and (ended := EXIT.match(body.get("output", ""))):
            return "exited", {"exitCode": int(ended[1])}
        if name == "stopped" and "error evaluating expression" in body.get("text", ""):  # a breakpoint's condition
            return name, body | {"reason": "breakpoint"}
        if name == "output":  # the program's own output does not come this way
            return name, body | {"category": "console"}
        return name, body


def adapter(setup: Setup) -> Adapter:
    dlv = find_adapter(setup, "dlv", "Install Delve, or use the Docker runtime.")
    settings = {"mode": "exec", "hideSystemGoroutines": True, "stackTraceDepth": 1200}
    program, *args = setup.program.argv
    if setup.launch.command:
        flags = [setup.env.get("GOFLAGS", ""), *map(shlex.quote, [*FLAGS, f"-exec={wrapper(setup, 'go', settings)}"])]
        way = dialling_in(setup, {"GOFLAGS": " ".join(flags).strip()})
    else:
        listen = f"--listen=127.0.0.1:{setup.port}"
        way = as_the_app(setup, [dlv, "dap", listen, "--check-go-version=false", "--log-dest=/dev/null"])
    return Delve(
        name="Delve",
        arguments=settings | {"program": program, "args": args, "cwd": str(setup.program.cwd)},
        exception_filters=["unrecovered-panic", "runtime-fatal-throw"],
        evaluate_context="watch",
        binds_at_once=True,
        **way,
    )
