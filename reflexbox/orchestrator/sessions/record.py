"""What is stored of a session. Each change is written at once, and told to its listeners."""

from typing import Any

from sqlalchemy import bindparam, update

from reflexbox.images.catalog import Toolchain
from reflexbox.models.sessions import AppState, Launch, SessionInfo, storable
from reflexbox.orchestrator.sessions.previews import preview_link
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.audit import audit
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.events import Events
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.orchestrator.text.masking import each_text
from reflexbox.wire.addresses import read_address

_STORE = update(SessionRow).where(SessionRow.id == bindparam("session"))
STRUCTURE = {"id", "kind", "state", "status", "reason", "origin", "file", "path", "place", "keys"}
"""The fields of an event that a listener acts on, and that masking would break."""


class Record:
    def __init__(self, row: SessionRow, db: Database, events: Events, settings: ServerSettings) -> None:
        self.row, self.id = row, row.id
        self.news: str | None = None
        """The latest progress, until the app's state next changes."""
        self.removed = False
        self._db, self._events, self._settings = db, events, settings

    @property
    def launch(self) -> Launch:
        return Launch.model_validate(self.row.launch)

    @property
    def app(self) -> AppState:
        return AppState.model_validate(self.row.app)

    @property
    def toolchain(self) -> Toolchain:
        launch = self.launch
        return Toolchain(self.row.language, self.row.version, launch.image, tuple(launch.additions))

    @property
    def command_env(self) -> dict[str, str]:
        """The session's variables, and whether its proxy does nothing that the sandbox's walls would not."""
        is_closed = not (self.row.allow_hosts or self.row.reach or self.row.runtime == "local")
        return self.row.env | ({"REFLEXBOX_OFFLINE": "1"} if is_closed else {})

    def to_plan(self, launch: Launch | None = None, *, equipped: bool = True) -> dict[str, Any]:
        """The launch, with what else of the session its plan depends on. An install's sandbox is never given this."""
        runnable = [server.kind for server in self.toolchain.services] if equipped else None
        reached = [read_address(address).port for address in self.row.reach]
        return (launch or self.launch).model_dump() | {
            "given": [*self.row.env],
            "reached": reached,
            "runnable": runnable,
        }

    def info(self) -> SessionInfo:
        derived = {"owner": self.row.owner.name, "env_names": sorted(self.row.env), "linked": self.row.link_connected}
        ports = self.row.ports if self.row.state == "ready" else []
        derived["ports"] = [{"port": port, "preview": self.preview(port)} for port in ports]
        stored = {name: getattr(self.row, name) for name in SessionInfo.model_fields.keys() - derived.keys()}
        return SessionInfo.model_validate(stored | derived)

    def preview(self, port: int) -> str | None:
        return preview_link(self._settings, self.row, port)

    def relative(self, path: str) -> str:
        """A path from the project's root, given one that may start with the root on the user's own machine."""
        root = self.row.project.partition(":")[2].rstrip("/")
        return (path.removeprefix(root).lstrip("/") or ".") if root and f"{path}/".startswith(f"{root}/") else path

    def store(self, **values: Any) -> None:
        """For what no listener needs to hear of."""
        with self._db.engine.begin() as sql:
            sql.execute(_STORE, values | {"session": self.id})
        for name, value in values.items():
            setattr(self.row, name, value)

    def update(self, **values: Any) -> None:
        """Store the values, and tell every listener how the session now stands."""
        if values:
            self.store(**values)
        if not self.row.throwaway:
            self.publish("session", self.info().model_dump())

    def publish(self, kind: str, data: dict[str, Any]) -> None:
        if not self.removed:
            # A `session` event repeats the session's own row, and a form is filled from it.
            self._events.publish(self.id, kind, data if kind == "session" else self.masked(data, STRUCTURE))

    def masked(self, value: Any, spared: set[str]) -> Any:
        """JSON that is fit to store, and holds no value of a variable except under the `spared` keys."""
        return each_text(self.row.mask.data(value, spared), storable)

    def progress(self, message: str) -> None:
        self.news = message
        self.publish("progress", {"message": message})

    def audit(self, user_id: str | None, action: str, subject: str = "", **detail: Any) -> None:
        audit(self._db, user_id, action, subject, self.row, **detail)
