"""A web framework can fail on a handler's behalf, as when it cannot send what that returned. No frame names it then."""

from __future__ import annotations

import sys

from .values import show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

_lines: dict[tuple[str, str], int] = {}
"""Of the classes that are views, since each takes a parse of its file."""


def _of_django(named: dict[str, Any]) -> Any:
    view = named["callback"]
    return getattr(view, "view_class", None) or getattr(view, "cls", view)


def _of_flask(named: dict[str, Any]) -> Any:
    view = named["self"].view_functions[named["ctx"].request.url_rule.endpoint]
    return getattr(view, "view_class", view)


DISPATCHERS: dict[tuple[str, str], Callable[[dict[str, Any]], Any]] = {
    ("fastapi.routing", "app"): lambda named: named["dependant"].call,
    ("django.core.handlers.base", "_get_response"): _of_django,
    ("django.core.handlers.base", "_get_response_async"): _of_django,
    ("flask.app", "wsgi_app"): _of_flask,
    ("litestar.routes.http", "_call_handler_function"): lambda named: named["route_handler"].fn,
}
"""By the module and function that calls a handler, how its locals lead to that."""
RESULTS = {"app": "raw_response", "finalize_request": "rv", "_call_handler_function": "response_data"}
"""By a framework's function, its name for what the handler returned."""


def behind(inner: list[FrameType], *, detailed: bool) -> tuple[int, dict[str, Any]] | None:
    """Given a stack's frames up to the project's first: a frame for the handler, and where it goes among them."""
    for depth, frame in enumerate(inner):
        if find := DISPATCHERS.get((frame.f_globals.get("__name__", ""), frame.f_code.co_name)):
            try:
                file, line, name = _place(find(frame.f_locals))
            except Exception:  # no route matched, or another version of the framework
                continue
            held = (each.f_locals.get(RESULTS.get(each.f_code.co_name, "")) for each in inner[: depth + 1])
            results = [{"name": f"{name}()", "value": show(each)} for each in held if detailed and each is not None]
            return depth, {"file": file, "line": line, "function": name, "locals": results[-1:]}
    return None


def _place(handler: Any) -> tuple[str, int, str]:
    inspect = sys.modules["inspect"]
    if not issubclass(type(handler), type):
        code = inspect.unwrap(handler).__code__
        return code.co_filename, code.co_firstlineno, code.co_name
    if (key := (inspect.getfile(handler), handler.__qualname__)) not in _lines:
        _lines[key] = inspect.getsourcelines(handler)[1]
    return key[0], _lines[key], handler.__name__
