"""What is known of each tool, for the parts that choose among them. The tools themselves are a layer above."""

import inspect
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import create_model

from reflexbox.models.fixes import FixStage
from reflexbox.models.reviews import Stage
from reflexbox.models.sessions import Access, Grant, Input
from reflexbox.models.tools import Reply, ToolInfo

Effect = Literal["view", "control", "destroy"]
"""A `view` tool changes nothing; a `destroy` tool may lose something."""


@dataclass(frozen=True)
class Tool:
    handler: Callable[..., Awaitable[Reply]]
    effect: Effect
    grant: Grant | None = None
    access: Access = "control"
    """What its caller needs, in a session that is shared."""
    for_agent: bool = True
    own_machine: bool = False
    """Only for a client on the person's own machine."""
    fresh: bool = False
    """It reads or runs the project's files, so a caller who also edits their own copy has that synced first."""
    open_world: bool = False
    """Its arguments leave the sandbox."""
    stores_arguments: bool = False
    """Its arguments are stored, or name what was, so they stay masked."""
    outlasts_run: bool = False
    """What it does goes on after the run and its cap, so an app's chat lacks it."""
    in_reviews: Literal["reading", "editing", "running"] | None = None
    """The least that a review's step must be allowed, to be offered it."""
    hands_in: Stage | FixStage | None = None
    """The stage of a review or a fix whose result it takes. The built-in agent has it only in a run that names it."""
    halts: Literal["pause", "step"] | None = None
    """How it leaves the app stopped."""

    @cached_property
    def arguments(self) -> type[Input]:
        _, *parameters = inspect.signature(self.handler).parameters.values()
        fields: dict[str, Any] = {
            item.name: (item.annotation, ... if item.default is item.empty else item.default) for item in parameters
        }
        return create_model(self.handler.__name__, __base__=Input, **fields)

    @cached_property
    def info(self) -> ToolInfo:
        return ToolInfo(
            name=self.handler.__name__,
            description=" ".join((self.handler.__doc__ or "").split()),
            input_schema={"properties": {}} | _untitled(self.arguments.model_json_schema()),
            grant=self.grant,
            read_only=self.effect == "view",
            destructive=self.effect == "destroy",
            open_world=self.open_world or self.own_machine,
        )


def _untitled(schema: Any) -> Any:
    """Titles repeat the names, and a model pays for them on every turn."""
    if isinstance(schema, dict):
        return {k: _untitled(v) for k, v in schema.items() if not (k == "title" and isinstance(v, str))}
    return [_untitled(item) for item in schema] if isinstance(schema, list) else schema


Catalog = Mapping[str, Tool]


def offered(
    catalog: Catalog,
    grants: Collection[Grant],
    *,
    agent: bool,
    own_machine: bool = False,
    only: Collection[str] | None = None,
) -> list[ToolInfo]:
    return [
        item.info
        for name, item in catalog.items()
        if (item.grant is None or item.grant in grants)
        and (item.for_agent or not agent)
        and (own_machine or not item.own_machine)
        and (not (agent and item.hands_in) if only is None else name in only)
    ]


def hand_in(catalog: Catalog, stage: Stage | FixStage) -> str:
    return next(name for name, tool in catalog.items() if tool.hands_in == stage)
