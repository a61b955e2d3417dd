"""A tool as its callers see it."""

from typing import Any, Literal

from pydantic import BaseModel

from reflexbox.models.sessions import Grant

ToolSet = Literal["core", "all"]
"""Which list a model is shown. Every name of either answers, whichever it was."""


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
