"""The request that a stack serves. WSGI and ASGI hand it down through every layer, under one name."""

from __future__ import annotations

from .values import fields_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import FrameType

LONGEST = 500
OWN_REQUESTS = ("django.core.handlers", "aiohttp.web")
"""Django moves a view to another thread under ASGI, and aiohttp has neither standard."""


def path_of(stack: Iterable[FrameType]) -> str:
    """The innermost frame comes first. A middleware may change the path, so the outermost that has one counts."""
    paths = (_path(frame) for frame in reversed([*stack]))
    return next((each[:LONGEST] for each in paths if type(each) is str), "")


def _path(frame: FrameType) -> object:
    code = frame.f_code
    given = code.co_varnames[: code.co_argcount]
    if "environ" in code.co_varnames and type(environ := frame.f_locals.get("environ")) is dict:
        return environ.get("PATH_INFO")
    if "scope" in given and type(scope := frame.f_locals.get("scope")) is dict and "headers" in scope:
        return scope.get("path")
    if "request" in given and type(request := frame.f_locals.get("request")).__module__.startswith(OWN_REQUESTS):
        fields = fields_of(request)
        return fields.get("path") or getattr(fields.get("_message"), "path", None)
    if code.co_name == "_execute" and code.co_filename.endswith("tornado/web.py"):
        return fields_of(fields_of(frame.f_locals.get("self")).get("request")).get("path")
    if code.co_name == "handle_one_request":
        return fields_of(frame.f_locals.get("self")).get("path")
    return None
