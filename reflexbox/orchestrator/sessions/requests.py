"""A call as a value, which knows the shape of its reply. Nothing that comes back is trusted."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, ParamSpec, TypeVar

from pydantic import TypeAdapter, ValidationError

from reflexbox.errors import Code, Problem
from reflexbox.sections import explain

P = ParamSpec("P")
T = TypeVar("T")

_adapter = cache(TypeAdapter[Any])


def validated(shape: type[T], reply: object) -> T:
    try:
        value: T = _adapter(shape).validate_python(reply)  # type: ignore[arg-type]
    except ValidationError as error:
        raise Problem(Code.INTERNAL, f"The sandbox sent a bad reply ({explain(error)[:300]}).") from None
    return value


def parsed(shape: type[T], text: bytes) -> T:
    """For JSON that came among a call's bytes."""
    try:
        return validated(shape, json.loads(text))
    except (ValueError, RecursionError):
        raise Problem(Code.INTERNAL, "The sandbox sent a reply that cannot be read.") from None


@dataclass(frozen=True)
class Method(Generic[P, T]):
    name: str
    reply: type[T]
    since: int
    spare: float = 0
    """Seconds that it may take beyond its `wait`."""

    def __call__(self, *_: P.args, **params: P.kwargs) -> "Request[T]":
        return Request(self, params)


@dataclass(frozen=True)
class Request(Generic[T]):
    method: Method[..., T]
    params: dict[str, Any]

    def checked(self, reply: object) -> T:
        return validated(self.method.reply, reply)


def since(version: int, spare: float = 0) -> Callable[[Callable[P, T]], Method[P, T]]:
    """Makes a method of a signature, whose parameters must all be keywords."""
    return lambda shown: Method(shown.__name__.replace("_", ".", 1), shown.__annotations__["return"], version, spare)
