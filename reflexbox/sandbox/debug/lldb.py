"""Rust under lldb-dap, with the formatters of the toolchain that built it."""

import json
import platform
import re
import shutil
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox import probes
from reflexbox.sandbox.debug.adapter import Adapter, Ask, Json, Setup
from reflexbox.sandbox.debug.client import PATIENCE
from reflexbox.sandbox.debug.compiled import LAUNCH_SECONDS, dialling_in, find_adapter, wrapper

FOR_CARGO = {"CARGO_PROFILE_DEV_DEBUG": "true", "CARGO_PROFILE_DEV_OPT_LEVEL": "0", "RUST_TEST_NOCAPTURE": "1"}
"""A test would keep what it prints, and its panic's message, until after the stop."""
ESCAPES = {"LT": "<", "GT": ">", "LP": "(", "RP": ")", "RF": "&", "BP": "*", "C": ","}
"""Of Rust's symbols."""
MADE_UP = ("[raw]", "<null>", "_task_context")
COMMANDS = (
    "settings set target.disable-aslr false",  # Docker's seccomp profile forbids it
    "settings set target.preload-symbols false",  # the process starts as lldb-dap, whose symbols are huge
    "settings set symbols.enable-external-lookup false",
    "process handle --stop false --pass true SIGPIPE SIGTERM SIGHUP SIGUSR1 SIGUSR2",
)
OURS = f"script sys.path.append({str(probes.FOLDER)!r}); import rust.dap; rust.dap.install(lldb.debugger)"
LONGEST_DIAGNOSIS_SECONDS = 1000
FIRST_REFERENCE = 2**30
"""As in `probes/rust/dap.py`."""
BEFORE_SUMMARY = re.compile(r"^(?:0x[0-9a-f]+|-?\d[\d.]*(?:[eE][-+]?\d+)?|'.{1,4}'|U\+0x[0-9a-f]+(?: U'.+?')?) (?=.)")
"""LLDB's own word for a pointer, a float, a byte or a character."""


async def _ours(ask: Ask, name: str, *arguments: object, seconds: float = PATIENCE) -> Any:
    """Call a function of `probes/rust/dap.py`."""
    command = f"`reflexbox {json.dumps([name, *arguments]).encode().hex()}"
    answer = (await ask("evaluate", seconds, expression=command, context="repl"))["result"].strip().rpartition("\n")[2]
    try:
        return json.loads(answer)
    except ValueError:  # as from an LLDB that was built without Python
        return None


class Lldb(Adapter):
    def frame(self, frame: Json) -> Json:
        name = re.sub(r"::h[0-9a-f]{16}\b|(?<!\w)_(?=\$)", "", frame.get("name", "?")).replace("..", "::")
        return frame | {"name": re.sub(r"\$(?:u([0-9a-f]{2})|([A-Z]+))\$", _unescaped, name)}

    def event(self, name: str, body: Json) -> tuple[str, Json]:
        paused = name == "stopped" and body.get("description") == "signal SIGSTOP"
        return name, body | {"reason": "pause"} if paused else body

    def variable(self, variable: Json) -> Json | None:
        if variable["name"] in MADE_UP or re.fullmatch(r"__arg\d+", variable["name"]):
            return None
        value = BEFORE_SUMMARY.sub("", str(variable.get("value", "")))
        is_text = value.startswith('"')  # its children would be its bytes
        name = variable["name"].partition(" @ ")[0]  # with which LLDB tells apart those of one name
        return variable | {"name": name, "value": value} | ({"variablesReference": 0} if is_text else {})

    def is_whole(self, variable: Json) -> bool:
        return not re.match(r"0x|[^\"]* @ 0x", str(variable.get("value", "")))

    async def evaluate(self, ask: Ask, expression: str, frame: int) -> Json:
        """As Rust. What is not, such as an assignment or a static, is left to LLDB, which reads it as C++."""
        answer = await _ours(ask, "evaluate", frame, expression) or {}
        if "error" in answer:
            raise Problem(Code.INVALID, answer["error"])
        if "result" in answer:
            return answer
        try:
            return await super().evaluate(ask, expression, frame)
        except Problem as problem:
            raise Problem(problem.code, answer.get("doubt", problem.message)) from None

    async def children(self, ask: Ask, reference: int, seconds: float) -> Json:
        is_ours = reference >= FIRST_REFERENCE
        return await (_ours(ask, "children", reference) if is_ours else super().children(ask, reference, seconds)) or {}

    async def amendments(self, ask: Ask, frame: int) -> list[Json]:
        return await _ours(ask, "amendments", frame) or []

    async def move(self, ask: Ask, command: str, thread: int) -> None:
        is_snared = command == "next" and await _ours(ask, "snare", thread)
        await super().move(ask, "continue" if is_snared else command, thread)

    async def stops(self, ask: Ask, event: Json, address: int) -> list[Json]:
        found = sorted(await _ours(ask, "stops") or (), key=lambda each: each["threadId"] != event["threadId"])
        is_told = found and found[0]["threadId"] == event["threadId"]
        return [event | found[0], *found[1:]] if is_told else [event, *found]

    async def sift(self, ask: Ask, breakpoint: int, condition: str | None) -> None:
        await _ours(ask, "sift", breakpoint, condition)

    async def measure(self, ask: Ask, symptom: str, folder: Path) -> None:
        await _ours(ask, "measure", symptom, str(folder), seconds=LONGEST_DIAGNOSIS_SECONDS)


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1], 16)) if found[1] else ESCAPES.get(found[2], found[0])


def _formatters(env: dict[str, str]) -> list[str]:
    folder = Path(shutil.which("rustc", path=env.get("PATH")) or "/bin/rustc").resolve().parents[1] / "lib/rustlib/etc"
    loaders = {"lldb_lookup.py": "command script import", "lldb_commands": "command source -s true"}
    return [f"{command} '{folder / name}'" for name, command in loaders.items() if (folder / name).exists()]


def adapter(setup: Setup) -> Adapter:
    lldb = find_adapter(setup, "lldb-dap", "Install LLDB, or use the Docker runtime.")
    settings = {"initCommands": [*COMMANDS, *_formatters(setup.env), OURS]}
    program, *args = setup.program.argv
    way: Json = {
        "app": None,
        "argv": [lldb],
        "transport": "stdio",
        "request": "launch",
        "launch_seconds": LAUNCH_SECONDS,
    }
    if setup.launch.command:
        runner = f"CARGO_TARGET_{platform.machine().upper()}_UNKNOWN_LINUX_GNU_RUNNER"
        way = dialling_in(setup, FOR_CARGO | {runner: wrapper(setup, "rust", settings | {"disableASLR": False})})
    own = {
        "program": program,
        "args": args,
        "cwd": str(setup.program.cwd),
        "runInTerminal": True,
        "env": [f"LLDB_DAP_RIT_TIMEOUT_IN_MS={LAUNCH_SECONDS * 1000}"],  # how long the process waits for it
    }
    return Lldb(
        name="lldb-dap",
        arguments=settings | own,
        function_breakpoints=["rust_panic"],
        evaluate_context="watch",
        native_conditions=False,
        binds_at_once=True,
        continues_late=True,
        steps_alone=True,
        has_costly_libraries=True,
        **way,
    )
