"""An app that catches an error and answers with a 5xx logs no stack. The error is the one that it is handling then."""

import sys

from . import crashes
from .crashes import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEY = "reflexbox.error"
"""In a WSGI request's variables."""


def _answered(status: int, error: object = None) -> None:
    """A framework has errors of its own on the way to a 500, as when it looks for a template."""
    if status >= 500 and isinstance(error := error or sys.exc_info()[1], Exception) and crashes.passed_project(error):
        crashes.report(error, "logged", "answer")


def hook_starlette(module: "Any") -> None:
    PACKAGE.precede(module.Response, "init_headers", lambda self, *_, **options: _answered(self.status_code))


def hook_django(module: "Any") -> None:
    def made(self: "Any", content_type: object = None, status: int = 0, *_: object, **options: object) -> None:
        _answered(status or self.status_code)

    PACKAGE.precede(module.HttpResponseBase, "__init__", made)


def hook_aiohttp(module: "Any") -> None:
    PACKAGE.precede(module.StreamResponse, "__init__", lambda _, status=200, **options: _answered(status))


def hook_litestar(module: "Any") -> None:
    PACKAGE.precede(module.Response, "__init__", lambda *_, status_code=0, **options: _answered(status_code or 0))


def hook_falcon(module: "Any") -> None:
    PACKAGE.precede(module.App, "_compose_error_response", lambda *given: _answered(given[3].status_code))


def hook_bottle(module: "Any") -> None:
    PACKAGE.precede(module.HTTPError, "__init__", lambda _, status=500, *rest, **options: _answered(status))


def hook_flask(flask: "Any") -> None:
    """A view gives its status only as it returns. What it does while it handles the error tells of that."""

    def handling(*_: object, **options: object) -> None:
        if (error := sys.exc_info()[1]) and flask.has_request_context():
            flask.request.environ[KEY] = error

    def sending(self: "Any", environ: "dict[str, object]") -> None:
        _answered(self.status_code, environ.pop(KEY, None))

    PACKAGE.precede(flask.Flask, "_find_error_handler", handling)
    PACKAGE.precede(flask.Response, "__init__", handling)
    PACKAGE.precede(sys.modules["logging"].Logger, "makeRecord", handling)
    PACKAGE.precede(flask.Response, "get_wsgi_headers", sending)
