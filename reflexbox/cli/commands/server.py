import gc
import json
import os
import signal
import time

import click

from reflexbox import local_server
from reflexbox.cli.connect import connect, json_option
from reflexbox.errors import Code, Problem
from reflexbox.settings import Settings

STOP_SECONDS = 30


@click.group()
def command() -> None:
    """Start, stop or find the server on this machine."""


@command.command()
@click.option("-p", "--port", type=click.IntRange(0, 65535))
@click.option("-h", "--host")
@click.option("--foreground", is_flag=True, help="Stay in this terminal.")
@click.option("--exit-when-idle", is_flag=True, hidden=True)
def start(port: int | None, host: str | None, foreground: bool, exit_when_idle: bool) -> None:
    """Start the server, and return once it is up."""
    if foreground:
        gc.disable()  # imports make only objects that last, and scanning them again and again slows the start
        from reflexbox.launcher import serve
        from reflexbox.orchestrator.settings import ServerSettings

        gc.freeze()
        gc.enable()
        serve(ServerSettings.load(port=port, host=host), exit_when_idle=exit_when_idle)
    else:
        client = connect(Settings.load(port=port, host=host, url=""))
        click.echo(f"Reflexbox is up. Open {local_server.login_link(client.url, client.token)}")


@command.command()
def stop() -> None:
    """Stop the server. Apps keep running, and the next server picks them up."""
    address = local_server.find()
    if not address:
        return click.echo("The server is not running.")
    os.kill(address.pid, signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    while not (lock := local_server.try_lock("server.lock")):
        if time.monotonic() > deadline:
            raise Problem(Code.TIMEOUT, f"The server (pid {address.pid}) is still running after {STOP_SECONDS} s.")
        time.sleep(0.02)
    lock.close()
    return click.echo("Stopped the server.")


@command.command()
@json_option
def status(as_json: bool) -> int:
    """Say where the server is. Exits 1 if it is not running."""
    address = local_server.find()
    if as_json:
        click.echo(json.dumps({"running": bool(address)} | (address._asdict() if address else {})))
    elif address:
        click.echo(f"Running (pid {address.pid}). Open {local_server.login_link(address.url, address.token)}")
    else:
        click.echo("The server is not running.")
    return 0 if address else 1
