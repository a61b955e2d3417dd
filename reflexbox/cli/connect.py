"""How a command reaches its server and its session."""

import time
from pathlib import Path

import click

from reflexbox import local_server
from reflexbox.background import spawn
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import label_of
from reflexbox.link.project import find_root, is_too_wide, project_label
from reflexbox.settings import Settings, model_access

START_SECONDS = 60


def connect(settings: Settings | None = None) -> Client:
    """The server of REFLEXBOX_URL or of `reflexbox login`, or else the local one, which is started if need be."""
    settings = settings or Settings.load()
    if settings.url:
        return Client(settings.url, settings.token or "")
    address = local_server.find() or start_server(settings)
    client = Client(address.url, settings.token or address.token)
    access = model_access()
    if access["key"] and client.token == address.token:  # the server outlives the shell that started it
        client.request("PUT", "/model-key", json=access)
    return client


def start_server(settings: Settings) -> local_server.Address:
    options = ["--foreground", "--exit-when-idle", "--host", settings.host, "--port", str(settings.port)]
    log = local_server.private_file("server.log")
    logged = log.stat().st_size
    server = spawn(["server", "start", *options], log)
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        if address := local_server.find():
            return address
        if server.poll() is not None:
            said = log.read_bytes()[logged:].decode(errors="replace").strip()
            if "A server already runs" not in said:  # then another command's server won, and writes to this log too
                last = said.rpartition("\n")[2].removeprefix("reflexbox: ")
                raise Problem(Code.UNAVAILABLE, last or f"The server died. See {log}.")
        time.sleep(0.02)
    raise Problem(Code.TIMEOUT, f"The server did not start in {START_SECONDS} s. See {log}.")


def session_link(client: Client, session: str) -> str:
    """A link that signs in and opens the session.

    On a shared server people paste links to each other, so there it holds a one-time ticket, or nothing.
    """
    if (address := local_server.find()) and (address.url, address.token) == (client.url, client.token):
        return local_server.login_link(client.url, client.token, session)
    if ticket := client.post("/tickets")["ticket"]:
        return local_server.login_link(client.url, ticket, session)
    return f"{client.url}/#/sessions/{session}"


def find_session(client: Client, name: str | None) -> str:
    """The id of the session whose id starts with `name`; without a name, of your newest in this project."""
    sessions = client.get("/sessions")
    if name:
        found: list[str] = [session["id"] for session in sessions if session["id"].startswith(name)]
        if len(found) != 1:
            how_many = "More than one" if found else "No"
            raise Problem(Code.NOT_FOUND, f"{how_many} session starts with {name}. `reflexbox ls` lists them.")
        return found[0]
    here = Path.cwd()
    around = {project_label(folder) for folder in here.parents if not is_too_wide(folder)}
    below = project_label(find_root(here)).rstrip("/") + "/"
    for session in (each for each in sessions if each["access"] == "own"):
        if (label := label_of(session)) in around or f"{label}/".startswith(below):
            return str(session["id"])
    raise Problem(Code.NOT_FOUND, "This project has no session. Start one with `reflexbox ENTRY`, or name one.")


def connect_to(name: str | None) -> tuple[Client, str]:
    """The usual server, and the id of the session on it that `find_session` takes the name for."""
    client = connect()
    return client, find_session(client, name)


session_argument = click.argument("session", required=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
tools_option = click.option(
    "--tools", type=click.Choice(["core", "all"]), default="all", help="The tools to list: core folds them into a few."
)
