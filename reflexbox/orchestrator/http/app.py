"""The HTTP application: the API, the dashboard's files, and one shape for every error."""

import importlib
import pkgutil
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Route

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.http import health, routes
from reflexbox.orchestrator.http.access import Parts, identify
from reflexbox.orchestrator.http.forwarding import Forwarding
from reflexbox.orchestrator.http.gate import Gate, Traffic, refusal
from reflexbox.orchestrator.http.mcp import McpEndpoint
from reflexbox.orchestrator.http.previews import Previews
from reflexbox.orchestrator.http.revoking import Revocable
from reflexbox.orchestrator.http.stream_sockets import StreamSockets
from reflexbox.orchestrator.sessions.lease import Elsewhere

WEB = Path(__file__).parents[2] / "web"
REVALIDATE = {"Cache-Control": "no-cache"}
"""Without it a browser guesses how long to keep each file, and mixes two releases' modules after an upgrade."""


class Pages(StaticFiles):
    def file_response(self, *args: Any, **options: Any) -> Response:
        response = super().file_response(*args, **options)
        response.headers.update(REVALIDATE)
        return response


class Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI's own bearer scheme cannot guard a WebSocket, so ours is declared here."""
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return schema | {"security": [{"token": []}]}


async def _refuse(_: object, error: Exception) -> JSONResponse:
    match error:
        case Elsewhere():
            raise error  # for `Forwarding`
        case Problem():
            return refusal(error)
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
            return refusal(Problem(Code.INVALID, "; ".join(faults)), 422)
        case HTTPException():
            code = Code.NOT_FOUND if error.status_code == 404 else Code.INVALID
            return refusal(Problem(code, f"{error.detail}."), error.status_code)
        case OperationalError():
            return refusal(Problem(Code.UNAVAILABLE, "The server's database does not answer. Try again."))
        case ClientDisconnect():
            return refusal(Problem(Code.INVALID, "The request was cut short."))
    return refusal(Problem(Code.INTERNAL, "The server failed. Its log has the details."), 500)


def create_app(parts: Parts, running: Callable[[], AbstractAsyncContextManager[None]]) -> FastAPI:
    app = Api(
        title="Reflexbox",
        version=version("reflexbox"),
        openapi_url="/api/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lambda _: running(),
    )
    app.state.parts = parts
    app.state.traffic = Traffic()
    app.add_middleware(Gate, settings=parts.settings, traffic=app.state.traffic)
    app.add_middleware(Previews, settings=parts.settings, sessions=parts.sessions)
    app.add_middleware(Revocable, permits=parts.people.permits)
    if parts.db.shared:
        app.add_middleware(Forwarding, leases=parts.fleet.leases)
    app.add_middleware(StreamSockets)
    for kind in (Problem, RequestValidationError, HTTPException, ClientDisconnect, OperationalError, Exception):
        app.add_exception_handler(kind, _refuse)
    # Routes are tried in order, so the busiest go first.
    app.router.routes.append(Route("/mcp", McpEndpoint(parts)))
    for found in sorted(pkgutil.iter_modules(routes.__path__), key=lambda found: found.name != "tools"):
        module = importlib.import_module(f"{routes.__name__}.{found.name}")
        if router := getattr(module, "router", None):
            app.include_router(router, prefix="/api/v1", dependencies=[Depends(identify)])
        if public := getattr(module, "public", None):
            app.include_router(public, prefix="/api/v1")
    app.include_router(health.router)

    @app.get("/", include_in_schema=False)
    async def dashboard() -> FileResponse:
        return FileResponse(WEB / "index.html", headers=REVALIDATE)

    app.mount("/web", Pages(directory=WEB, check_dir=False))
    return app
