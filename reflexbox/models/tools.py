"""A tool as its callers see it."""

from typing import Any

from pydantic import BaseModel

from reflexbox.models.sessions import Grant


class ToolInfo(BaseModel):
    name: str
    description: str
    input_schema: dict[str, Any]
    grant: Grant | None
    read_only: bool
    destructive: bool
    open_world: bool = False
    """Whether it acts outside the sandbox."""


class Reply(BaseModel):
    text: str
    """A compact rendering, for a model or a terminal."""
    data: Any = None
