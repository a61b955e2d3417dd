""".NET under netcoredbg, written from its source. It keeps the program's stdin, and sends its output as events."""

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug.adapter import Adapter, Ask, Json, Setup
from reflexbox.sandbox.debug.compiled import as_the_app, find_adapter

ABSENT = (
    "The .NET image gets it from GitHub when it is built: once that can be reached, remove the image and run again."
)


class Netcoredbg(Adapter):
    def variable(self, variable: Json) -> Json | None:
        return None if variable["name"] in ("Static members", "$exception") else variable

    async def exception(self, ask: Ask, info: Json, frame: int) -> tuple[str | None, str | None]:
        details = info.get("details") or {}
        return details.get("fullTypeName"), details.get("message")


def adapter(setup: Setup) -> Adapter:
    if setup.launch.command:
        raise Problem(Code.UNAVAILABLE, "netcoredbg cannot debug a command. Give the program's file or folder instead.")
    netcoredbg = find_adapter(setup, "netcoredbg", ABSENT, folder="/opt/netcoredbg")
    _, assembly, *args = setup.program.argv
    # Its own --server would listen on every interface.
    argv = ["socat", f"TCP-LISTEN:{setup.port},bind=127.0.0.1,nodelay", f"EXEC:{netcoredbg} --interpreter=vscode"]
    return Netcoredbg(
        name="netcoredbg",
        arguments={"program": assembly, "args": args, "cwd": str(setup.program.cwd), "justMyCode": True},
        exception_filters=["user-unhandled"],  # one that nothing handles stops it unasked
        **as_the_app(setup, argv),
    )
