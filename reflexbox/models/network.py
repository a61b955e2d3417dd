"""What a session may connect to, and the ports that it has open."""

from collections.abc import Callable
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from reflexbox.errors import Problem
from reflexbox.wire.addresses import read_address, read_rule


def _spelt(read: Callable[[str], str]) -> AfterValidator:
    def check(text: str) -> str:
        try:
            return read(text)
        except Problem as problem:
            raise ValueError(problem.message) from None

    return AfterValidator(check)


HostRules = Annotated[list[Annotated[str, _spelt(lambda text: read_rule(text) and text)]], Field(max_length=200)]
Addresses = Annotated[list[Annotated[str, _spelt(lambda text: str(read_address(text)))]], Field(max_length=50)]


class OpenPort(BaseModel):
    port: int
    preview: str | None
    """Whoever has this link can use the port. None on a server that has no domain for previews."""
