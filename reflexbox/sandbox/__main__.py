"""The supervisor: `python -m reflexbox.sandbox HOME ADDRESS [attached]`. An address that starts with @ is abstract."""

# ruff: noqa: E402
import sys

from reflexbox.sandbox import bundle

bundle.use()
sys.modules["ssl"] = None  # type: ignore[assignment]  # asyncio would load it, and nothing here has a use for it

import asyncio
import importlib
import os
import signal
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox import processes
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.inside import attached
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Peer, over_stream


async def supervise(home: Path, address: str, *mode: str) -> None:
    processes.reap_children()
    box = Box(home, (home / "state" if address.startswith("@") else Path(address).parent) / "probes")
    if mode:
        del box.probes.listeners["crash"]  # a report names files, whose source would be read here

    async def serve(channel: Channel, method: str, params: dict[str, Any]) -> Any:
        if mode:
            attached.check(method)
        module, _, function = method.partition(".")
        try:
            handler = getattr(importlib.import_module(f"reflexbox.sandbox.calls.{module}"), function)
            answering = handler(box, channel, **params)
        except (ImportError, AttributeError, TypeError) as error:
            advice = "If Reflexbox was upgraded since it started, `reflexbox stop` the session and use it again."
            raise Problem(Code.UNAVAILABLE, f"The sandbox cannot do {method} ({error}). {advice}") from error
        try:
            return await answering
        except OSError as error:
            path = os.fsdecode(error.filename or "").removeprefix(f"{box.workspace.root}/")
            code = Code.NOT_FOUND if isinstance(error, FileNotFoundError) else Code.INVALID
            raise Problem(code, f"{error.strerror or error}: {path}".strip(": ") + ".") from error

    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = box.orchestrator = Peer("the orchestrator", serve, dialer=False)
        await peer.run(*over_stream(reader, writer))
        writer.close()
        if box.patience:
            await asyncio.sleep(box.patience)
            if box.patience:  # no other server has claimed it either
                stopping.set()

    stopping = asyncio.Event()
    await asyncio.start_unix_server(attend, "\0" + address[1:] if address.startswith("@") else address)
    # A container's first process gets only the signals that it handles, so the usual ones cannot end it.
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, stopping.set)
    await stopping.wait()
    await box.runner.end_with_sandbox()


signal.signal(signal.SIGINT, signal.SIG_DFL)
asyncio.run(supervise(Path(sys.argv[1]).resolve(), *sys.argv[2:]))
