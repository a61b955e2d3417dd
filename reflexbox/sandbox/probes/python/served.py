"""The request that a stack serves. WSGI and ASGI hand it down through every layer, under one name."""

from __future__ import annotations

from .values import fields_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import FrameType

LONGEST = 500


def path_of(stack: Iterable[FrameType]) -> str | None:
    """The innermost frame comes first. A middleware may change the path, so the outermost that has one counts."""
    paths = (_path(frame) for frame in reversed([*stack]))
    return next((each[:LONGEST] for each in paths if type(each) is str), None)


def _path(frame: FrameType) -> object:
    code = frame.f_code
    given = code.co_varnames[: code.co_argcount]
    if "environ" in given and type(environ := frame.f_locals.get("environ")) is dict and "PATH_INFO" in environ:
        return environ["PATH_INFO"]
    if "scope" in given and type(scope := frame.f_locals.get("scope")) is dict and "headers" in scope:
        return scope.get("path")
    if code.co_name == "handle_one_request" and code.co_filename.endswith("http/server.py"):
        return fields_of(frame.f_locals.get("self")).get("path")
    return None
