"""The files in the data folder through which commands find the server on this machine."""

import fcntl
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from reflexbox.errors import Code, Problem
from reflexbox.settings import data_dir


class Address(NamedTuple):
    url: str
    token: str
    pid: int


def private_file(name: str) -> Path:
    """A file in the data folder that only its owner can read, made empty if it is new."""
    path = data_dir() / name
    try:
        data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        path.touch(mode=0o600)
    except OSError as error:
        raise Problem(Code.UNAVAILABLE, f"Cannot write {path}: {error.strerror}. Set REFLEXBOX_DATA_DIR.") from None
    return path


def try_lock(name: str) -> IO[str] | None:
    """The open file, locked until it is closed or the process dies; None if another process has it."""
    file = private_file(name).open("r+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


@contextmanager
def in_turn(name: str) -> Iterator[None]:
    """Waits until no other process is in this block."""
    with private_file(name).open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def owner_token() -> str:
    path = private_file("token")
    if not path.read_text():
        path.write_text(secrets.token_urlsafe(32))
    return path.read_text().strip()


def announce(address: Address) -> IO[str]:
    """Say where the server is. The announcement holds for as long as the returned file is open."""
    file = private_file("server.json").open("w")
    fcntl.flock(file, fcntl.LOCK_EX)
    file.write(json.dumps(address._asdict()))
    file.flush()
    return file


def find() -> Address | None:
    """The server that is running now. What a dead one left behind does not count."""
    try:
        with (data_dir() / "server.json").open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return Address(**json.load(file))
    except (OSError, ValueError):
        pass
    return None


def login_link(url: str, token: str, session: str | None = None) -> str:
    """The token rides in the fragment, which browsers send to no server and which no log records."""
    return f"{url.rstrip('/')}/#token={token}" + (f"&session={session}" if session else "")
