"""Where runs are queued, and how many go at once."""

from typing import Literal

from pydantic import Field

from reflexbox.models.runs import RunKind
from reflexbox.sections import Section
from reflexbox.settings import model_access


class WorkerSettings(Section):
    """The queue and its workers."""

    redis_url: str | None = None
    """With it, agent runs go to RQ workers; without it, to threads in the server."""
    provider: Literal["anthropic", "bedrock", "bedrock-runtime", "vertex"] = "anthropic"
    """Who serves the model: `anthropic`, `bedrock`, `bedrock-runtime` or `vertex`."""
    chat_slots: int = Field(4, ge=0)
    """How many chat runs one worker takes at once."""
    triggered_slots: int = Field(2, ge=0)
    """How many triggered runs one worker takes at once."""
    review_slots: int = Field(10, ge=0)
    """How many review runs one worker takes at once."""
    app_slots: int = Field(4, ge=0)
    """How many of the apps' own chats one worker takes at once."""

    @property
    def lacks_key(self) -> bool:
        return self.provider == "anthropic" and not model_access()["key"]

    @property
    def slots(self) -> dict[RunKind, int]:
        return {kind: getattr(self, f"{kind}_slots") for kind in RunKind}
