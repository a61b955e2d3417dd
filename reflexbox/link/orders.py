"""What a session's link may do. It comes from the user's own flags, and never from the server."""

from pydantic import BaseModel

from reflexbox import local_server
from reflexbox.background import spawn
from reflexbox.link.project import Project
from reflexbox.settings import data_dir


class Orders(BaseModel):
    project: Project
    watch: bool = False

    def save(self, session: str) -> None:
        local_server.private_file(f"links/{session}.json").write_text(self.model_dump_json())

    @classmethod
    def load(cls, session: str) -> "Orders | None":
        path = data_dir() / f"links/{session}.json"
        return cls.model_validate_json(path.read_bytes()) if path.exists() else None


def ensure_link(session: str) -> None:
    """Start the link of a session that began on this machine, unless it is running."""
    if Orders.load(session) and (lock := local_server.try_lock(f"links/{session}.lock")):
        lock.close()
        spawn(["link", session], local_server.private_file(f"links/{session}.log"))


def forget(session: str) -> None:
    for path in (data_dir() / "links").glob(f"{session}.*"):
        path.unlink(missing_ok=True)
