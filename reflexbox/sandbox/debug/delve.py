"""Go under Delve. Delve is the app's process, so the program inherits its stdin, stdout and stderr."""

import re
import shlex
from contextlib import suppress

from reflexbox.errors import Problem
from reflexbox.sandbox.debug.adapter import Adapter, Ask, Json, Setup
from reflexbox.sandbox.debug.compiled import as_the_app, dialling_in, find_adapter, wrapper
from reflexbox.sandbox.debug.wrapper import SERVING
from reflexbox.sandbox.gobytes import as_seconds, as_text

FLAGS = ("-gcflags=all=-N -l -dwarf=true", "-ldflags=-s=0 -w=0", "-trimpath=false", "-count=1", "-timeout=0")
"""For `go run` and `go test`, which would strip what Delve reads, reuse a result, or end a test that is paused."""
STILL_STEPPING = "An earlier step, in another goroutine, has not ended. debug_resume and then debug_pause call it off."
EXIT = re.compile(r"Process \d+ has exited with status (-?\d+)")
PACKAGES = re.compile(r"""(?<![\w"./-])(?:[\w.-]+/)*[a-z]\w*\.(?=[A-Za-z]\w* ?\{)""")
SIZES = re.compile(r"(?<![\w\"])\[\][\w.*/\[\]]+(?: \{\})? len: \d+, cap: \d+, ")
QUOTED = re.compile(r'("(?:\\.|[^"\\])*")')
BLANK_FIELD = re.compile(r'\b\w+: (?:""|false|\S+ nil)(?:, |(?=\}))')
CUT_TEXT = re.compile(r'(".*)\.\.\.\+(\d+) more"')
TIME = re.compile(r"\*?time\.Time\((\d[^(),]*)")
PLAIN_ERROR = re.compile(rf"^error\(\*(?:errors\.errorString|fmt\.wrapErrors?)\) \*\{{\w+: {QUOTED.pattern}.*")
RUNNERS = ("*testing.T", "*testing.B", "testing.TB")
BYTES = re.compile(
    r"(?:\(loaded \S+ )?\[\]uint8 len: (\d+), cap: \d+, \[(\d[\d,]*?)(?:\]|(,\d*\.\.\.)(?:\+\d+ more\])?)"
)


def _as_text(found: re.Match[str]) -> str:
    text = as_text(found[2].split(","), goes_on=False)
    return f"{text}…({found[1]} long)" if text and found[3] else text or found[0]


def _shorter(value: str) -> str:
    parts = QUOTED.split(value)
    parts[::2] = [SIZES.sub("", PACKAGES.sub("", each)) for each in parts[::2]]
    return "".join(parts)


class Delve(Adapter):
    def variable(self, variable: Json) -> Json | None:
        value = str(variable.get("value", ""))
        if variable["name"].startswith("~r") and "(return" not in variable["name"]:
            return None  # the slot of an unnamed result, which is zero until the return
        if variable.get("type") in RUNNERS and variable["name"] in ("t", "b", "tb"):
            return None
        if more := CUT_TEXT.fullmatch(value):
            value = f'{more[1]}"…({len(more[1].encode()) - 1 + int(more[2])} long)'
        elif variable.get("type") == "time.Duration" and (seconds := as_seconds(value)):
            value = seconds
        elif moment := TIME.match(value):
            value = moment[1]
        elif variable.get("type") == "*net/url.URL":
            value = BLANK_FIELD.sub("", _shorter(value)).replace(", }", "}")
        elif not value.startswith('"'):
            value = PLAIN_ERROR.sub(r"error(\1)", BYTES.sub(_as_text, value))
            value = re.sub(r"^(-?\d+) = 0x[0-9a-f]+$", r"\1", _shorter(value))
        return variable | {"value": value}

    def was_at_work(self, thread: Json) -> bool:
        return "(Thread " in thread["name"]

    def is_in_passing(self, frames: list[str]) -> bool:
        """Go preempts a busy goroutine by a signal, and Delve loses the frame that it interrupted."""
        return "runtime.sigtramp" in frames

    def is_unwinding(self, frames: list[str]) -> bool:
        return "runtime.gopanic" in frames

    def is_whole(self, variable: Json) -> bool:
        value = variable["value"]
        return value.startswith(("[]byte(", "*URL {")) or (
            len(value) < 200 and not re.search(r"\.\.\.|\(0x|\*\)\(", value)
        )

    def hides(self, variable: Json) -> bool:
        return "(0x" in variable["value"] and not re.search(r"\b(sync|atomic|context)\.", variable.get("type", ""))

    async def stops(self, ask: Ask, event: Json, address: int) -> list[Json]:
        """Delve tells of one goroutine, and lets the others at the same breakpoint go past it."""
        found, threads = [event], (await ask("threads")).get("threads") or []
        running = (each["id"] for each in threads if self.was_at_work(each) and each["id"] != event["threadId"])
        for thread in running:
            for top in (await ask("stackTrace", threadId=thread, levels=1)).get("stackFrames") or ():
                if int(top.get("instructionPointerReference") or "0", 16) == address:
                    found.append(event | {"threadId": thread, "unchecked": True})
        return found

    async def exception(self, ask: Ask, info: Json, frame: int) -> tuple[str | None, str | None]:
        """A test's runner panics again with the same value, and Go puts only the first panic into words."""
        words = info.get("description", "")
        with suppress(Problem):
            if (await self.evaluate(ask, "msgs.link.repanicked", frame))["result"] == "true":
                words = (await self.evaluate(ask, "msgs.link.arg.(string)", frame))["result"]
        return info.get("exceptionId"), str(words).strip('"')

    def event(self, name: str, body: Json) -> tuple[str, Json]:
        if name == "output" and (ended := EXIT.match(body.get("output", ""))):
            return "exited", {"exitCode": int(ended[1])}
        if name == "stopped" and "error evaluating expression" in body.get("text", ""):  # a breakpoint's condition
            return name, body | {"reason": "breakpoint"}
        if name == "stopped" and (kind := body.get("description")) in ("runtime error", "invalid command"):
            trouble = STILL_STEPPING if kind == "invalid command" else f"Delve failed: {body.get('text')}"
            return name, body | {"reason": "error", "trouble": trouble}
        if name == "output":  # the program's own output does not come this way
            return name, body | {"category": "console"}
        return name, body


def adapter(setup: Setup) -> Adapter:
    dlv = find_adapter(setup, "dlv", "Install Delve, or use the Docker runtime.")
    settings = {"mode": "remote", "hideSystemGoroutines": True, "stackTraceDepth": 1200}
    program, *args = setup.program.argv
    if setup.launch.command:
        flags = [setup.env.get("GOFLAGS", ""), *map(shlex.quote, [*FLAGS, f"-exec={wrapper(setup, 'go', {})}"])]
        way = dialling_in(setup, {"GOFLAGS": " ".join(flags).strip()})
    else:
        listen = f"--listen=127.0.0.1:{setup.port}"
        way = as_the_app(setup, [dlv, *SERVING, listen, program, "--", *args])
    way["request"] = "attach"
    return Delve(
        name="Delve",
        arguments=settings,
        exception_filters=["unrecovered-panic", "runtime-fatal-throw"],
        evaluate_context="watch",
        binds_at_once=True,
        **way,
    )
