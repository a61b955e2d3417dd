import asyncio
import json
import socket
from contextlib import suppress
from pathlib import Path

import click

from reflexbox.cli.connect import connect_to, json_option, session_argument
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.link.project import find_root
from reflexbox.link.streams import channels
from reflexbox.sandbox.debug.framing import Decoder, FramingError, encode
from reflexbox.wire.splice import Socket, attending, relay


class Editor:
    """An IDE's connection. An adapter may ask an IDE to run commands, so no request from the sandbox gets through."""

    def __init__(self, connection: Socket) -> None:
        self._connection = connection
        self._decoder = Decoder()
        self.receive, self.end = connection.receive, connection.end

    async def send(self, data: bytes) -> None:
        try:
            messages = self._decoder.feed(data)
        except FramingError as error:
            raise Problem(Code.INTERNAL, f"The sandbox broke the protocol: {error}.") from None
        await self._connection.send(b"".join(encode(each) for each in messages if is_harmless(each)))


def is_harmless(message: dict[str, object]) -> bool:
    """Extensions act on events of their own too, as debugpy's does by dialling the address in one."""
    usual = ("initialized", "stopped", "continued", "output", "breakpoint")
    return message.get("type") == "response" or (message.get("type") == "event" and message.get("event") in usual)


async def serve(client: Client, session: str, listener: socket.socket, root: Path) -> None:
    async def attend(connection: Socket) -> None:
        try:
            async with channels(client, session) as peer:
                await relay(Editor(connection), peer, "debug.attach", root=str(root))
        except Problem as problem:
            click.echo(f"reflexbox: {problem.message}", err=True)

    await (await asyncio.start_server(attending(attend), sock=listener)).serve_forever()


@click.command()
@session_argument
@click.option(
    "-p", "--port", type=click.IntRange(0, 65535), default=4711, show_default=True, help="0 picks a free one."
)
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Your checkout of the project. By default, the one that the session was started from, else this one.",
)
@json_option
def command(session: str | None, port: int, root: Path | None, as_json: bool) -> None:
    """Open a loopback port on which an IDE debugs the session's app, over the Debug Adapter Protocol."""
    client, session = connect_to(session)
    info = client.get(f"/sessions/{session}")
    if "debug" not in info["grants"]:
        raise Problem(Code.DENIED, "Attaching needs the debug grant. Start the session with --debug.")
    origin = Path(info["project"].partition(":")[2])
    root = (root or (origin if origin.is_absolute() and origin.is_dir() else find_root(Path.cwd()))).absolute()
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError:
        raise Problem(Code.CONFLICT, f"Port {port} is not free. Choose another with --port.") from None
    port = listener.getsockname()[1]
    advice = f'Debugging {root} on 127.0.0.1:{port}. In VS Code, attach with "debugServer": {port}. Ctrl-C ends it.'
    click.echo(json.dumps({"port": port, "root": str(root)}) if as_json else advice)
    with suppress(KeyboardInterrupt):
        asyncio.run(serve(client, session, listener, root))
