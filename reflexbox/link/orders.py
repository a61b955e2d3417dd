"""What a session's link may do. It comes from the user's own flags, and never from the server."""

import json
import socket
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from reflexbox import local_server
from reflexbox.background import spawn
from reflexbox.client import Client
from reflexbox.link.project import Project, project_label
from reflexbox.settings import DAY, Settings, data_dir

REMOVED = "removed"


@dataclass
class Orders:
    project: Project
    watch: bool = False
    reach: list[str] = field(default_factory=list)
    publish: list[tuple[int, int]] = field(default_factory=list)
    """A port on this machine, and the app's port that it leads to."""
    mcp_configs: list[str] = field(default_factory=list)
    pull_requests: bool = False

    def save(self, session: str) -> None:
        local_server.private_file(f"links/{session}.json").write_text(json.dumps(asdict(self), default=str))

    @classmethod
    def load(cls, session: str) -> "Orders | None":
        path = data_dir() / f"links/{session}.json"
        if not path.exists():
            return None
        saved = json.loads(path.read_bytes())
        return cls(Project(**saved.pop("project")), **saved)


def label_of(session: dict[str, Any]) -> str:
    """Its project as this machine would name it now. An old or attached one has the host's name of its day."""
    host, _, root = session["project"].partition(":")
    ours = host == socket.gethostname() or (data_dir() / f"links/{session['id']}.json").exists()
    return project_label(Path(root)) if ours and root else str(session["project"])


def ensure_link(session: str) -> bool:
    """Start the link of a session that began on this machine, unless it is running. True if it was started."""
    if (data_dir() / f"links/{session}.json").exists() and (lock := local_server.try_lock(f"links/{session}.lock")):
        lock.close()
        spawn(["link", session], local_server.private_file(f"links/{session}.log"))
        return True
    return False


def revive_link(client: Client, session: str) -> None:
    """A link exits when its session stops. Bring it back before the session is used again."""
    if ensure_link(session):
        deadline = time.monotonic() + 10
        while not client.get(f"/sessions/{session}")["linked"] and time.monotonic() < deadline:
            time.sleep(0.05)


def forget(session: str) -> None:
    """Its orders are kept for as long as the session may be restored."""
    links = data_dir() / "links"
    with suppress(FileNotFoundError):  # the link and the command both come here
        (links / REMOVED).mkdir(exist_ok=True)
        (links / f"{session}.json").replace(links / REMOVED / f"{session}.json").touch()
    oldest = time.time() - Settings.load().keep_days * DAY
    for path in (links / REMOVED).glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < oldest:
                path.unlink()
    for path in links.glob(f"{session}.*"):
        path.unlink(missing_ok=True)
