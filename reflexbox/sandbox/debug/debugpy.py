"""Python's adapter: debugpy inside each of the app's processes. `python_startup/` puts it there."""

import importlib.util
import re
from dataclasses import replace
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug.adapter import Adapter, Ask, Json, Setup
from reflexbox.sandbox.debug.python_lines import why_unread
from reflexbox.sandbox.probes import first_on_path

IN_IMAGE = Path("/opt/reflexbox/debugpy")
STARTUP = Path(__file__).with_name("python_startup")
EVALUATION_SECONDS = 5
ADDRESS = re.compile(r" at 0x[0-9a-f]+(?=>)")
OTHER_LOOP = (
    "That needs the app's event loop, which is paused. A connection that it used may now be broken, so the app's next "
    "error may come from this. Step over such a call instead, or use query_database."
)
ARGUMENTS = {
    # Library frames are folded here instead, and a step out of a request handler must end somewhere.
    "justMyCode": False,
    "showReturnValue": True,
    "stopAllThreadsOnSuspend": True,
    "breakOnSystemExit": [],
    "variablePresentation": {"special": "hide", "function": "inline", "class": "inline", "protected": "inline"},
}


class Debugpy(Adapter):
    def frame(self, frame: Json) -> Json:
        if frame["source"].get("path", "").startswith(str(STARTUP)):
            return frame | {"name": "(blocked in a call)", "source": {}}
        return frame | {"name": frame["name"].removesuffix(" (Current frame)")}

    def is_library(self, frame: Json, root: Path) -> bool:
        return super().is_library(frame, root) or frame["source"]["path"].endswith(">")

    def refusal(self, file: Path) -> str | None:
        if file.suffix not in ("", ".py", ".pyw", ".wsgi", ".cgi", ".tac"):
            return "only Python code can stop a Python process, and a template cannot"
        return why_unread(file)

    def variable(self, variable: Json) -> Json | None:
        kind, name = variable.get("type"), variable["name"]
        if name.startswith("(return)") and name.endswith("__init__") and kind == "NoneType":
            return None
        if kind == "ReflexboxRaised":
            return variable | {"name": name.replace("(return)", "(raised)"), "variablesReference": 0}
        named = re.search(rf"\b{re.escape(name)}\b", variable["value"])
        is_import = kind == "module" and not re.search(r"(?i)mod|plugin|package|pkg", name)
        defined = is_import or (named and (kind == "function" or variable["value"].startswith("<class ")))
        value = ADDRESS.sub("", variable["value"])
        return None if defined else variable | {"value": value}

    def is_whole(self, variable: Json) -> bool:
        value = variable["value"]
        if re.match(r"\w+\(\w+=|array\(", value):  # its text has what tells most, and its first children may not
            return True
        return len(value) <= 200 and not re.search(
            r"\.\.\.|…|^<(?!class |module |frame |traceback |coroutine |generator |dead )", value
        )

    async def evaluate(self, ask: Ask, expression: str, frame: int) -> Json:
        try:
            return await super().evaluate(ask, expression, frame)
        except Problem as problem:
            raise Problem(problem.code, OTHER_LOOP) if "different loop" in problem.message else problem from None

    async def tasks(self, ask: Ask, frame: int) -> list[str]:
        reply = await self.evaluate(ask, "__import__('reflexbox_awaiting').waiting_tasks()", frame)
        return str(reply["result"]).splitlines()

    async def left_behind(self, ask: Ask, frame: int, function: str, line: int) -> int:
        reply = await self.evaluate(ask, f"__import__('reflexbox_looking').left_behind({function!r}, {line})", frame)
        return int(reply.get("variablesReference") or 0)

    async def exception(self, ask: Ask, info: Json, frame: int) -> tuple[str | None, str | None]:
        kind, message = await super().exception(ask, info, frame)
        return kind and kind.split()[0], message

    def returned(self, variable: Json) -> bool:
        return str(variable["name"]).startswith(("(return)", "(raised)"))


def _folder() -> Path:
    if IN_IMAGE.is_dir():
        return IN_IMAGE
    if (spec := importlib.util.find_spec("debugpy")) and spec.origin:
        return Path(spec.origin).parents[1]
    raise Problem(Code.UNAVAILABLE, "debugpy is not installed beside Reflexbox, so Python cannot be debugged.")


def adapter(setup: Setup) -> Adapter:
    env = {
        **first_on_path(STARTUP, setup.env),
        "REFLEXBOX_DEBUGPY": f"{setup.port}:{_folder()}",
        "IDE_PROJECT_ROOTS": str(setup.root),
        "PYDEVD_DISABLE_FILE_VALIDATION": "1",
        "PYDEVD_INTERRUPT_THREAD_TIMEOUT": str(EVALUATION_SECONDS),
        # gunicorn would kill a worker that stays paused for 30 s, and uvicorn after 5.
        "GUNICORN_CMD_ARGS": f"{setup.env.get('GUNICORN_CMD_ARGS', '')} --timeout 0".strip(),
        "UVICORN_TIMEOUT_WORKER_HEALTHCHECK": setup.env.get("UVICORN_TIMEOUT_WORKER_HEALTHCHECK", "86400"),
    }
    app = replace(setup.program, env=setup.program.env | env)
    return Debugpy("debugpy", app, None, "accept", "attach", ARGUMENTS, exception_filters=["uncaught"])
