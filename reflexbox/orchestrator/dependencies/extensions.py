"""Keeps a Python project's own extension modules as new as their source."""

from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.replies import Rebuilt
from reflexbox.orchestrator.sessions.session import Session

BUILD_SECONDS = 600


async def refresh(session: Session) -> Rebuilt:
    if not (session.has_extensions and (await session.wake()).knows(calls.dependencies_rebuild)):
        return Rebuilt()
    rebuilt = await session.wake_and_ask(calls.dependencies_rebuild(wait=BUILD_SECONDS))
    session.has_extensions = rebuilt is not None
    return rebuilt or Rebuilt()
