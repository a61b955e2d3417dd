"""Serves the app behind a preview link. Such a request never reaches the gate, the API or the dashboard."""

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.http.gate import STATUS
from reflexbox.orchestrator.http.passing import pass_on
from reflexbox.orchestrator.people.permits import PREVIEW, rest_on
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.lease import Elsewhere
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.sessions.previews import Claim, read_claim
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.settings import ServerSettings

MAX_MESSAGE = 16 * 2**20


class Previews:
    def __init__(self, app: ASGIApp, settings: ServerSettings, sessions: Sessions) -> None:
        self._app, self._settings, self._sessions = app, settings, sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        host = "" if scope["type"] == "lifespan" else Headers(scope=scope).get("host", "")
        if not (claim := read_claim(self._settings, host)):
            return await self._app(scope, receive, send)
        try:
            with self._sandbox(claim, scope).open(calls.ports_connect(port=claim.port)) as far:
                return await pass_on(far, f"Port {claim.port}", scope, receive, send, max_message=MAX_MESSAGE)
        except Elsewhere:
            raise
        except Problem as problem:
            return await PlainTextResponse(f"Reflexbox: {problem.message}\n", STATUS[problem.code])(
                scope, receive, send
            )

    def _sandbox(self, claim: Claim, scope: Scope) -> Supervisor:
        if (session := self._sessions.find(claim.session)) and claim.holds_for(session.row):
            rest_on(scope, PREVIEW, session=session.id, key=session.row.preview_key)
            return self._sessions.hold(session).sandbox.running()
        raise Problem(Code.NOT_FOUND, "There is no such preview.")
