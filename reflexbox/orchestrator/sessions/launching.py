"""The steps from "start it" to a running app."""

from typing import Annotated

from pydantic import BaseModel, StringConstraints

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import Toolchain
from reflexbox.models.logs import LogPage
from reflexbox.models.sessions import AppState, Launch
from reflexbox.orchestrator.dependencies.installing import install
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.syncing import sync

BUILD_NEWS_SECONDS = 10


class Needs(BaseModel):
    language: Annotated[str, StringConstraints(pattern=r"^[a-z]{1,16}$")]
    version: Annotated[str, StringConstraints(pattern=r"^[\w.,|<>=!~* ]{1,64}$")] | None
    source: Annotated[str, StringConstraints(max_length=4096)] | None
    """The file that asks for the version."""


async def prepare(session: Session, launch: Launch) -> str | None:
    """Put the session on the toolchain that its files call for, and install what they depend on, or say why not."""
    needs = await session.ask(Needs, "app.needs", launch=launch.model_dump())
    toolchain, present = Toolchain(needs.language, needs.version, launch.image), session.toolchain
    if toolchain != present and (session.row.runtime == "local" or toolchain.shares_image_with(present)):
        session.update(language=toolchain.language, version=toolchain.version)
        if session.row.runtime == "local" and needs.version:
            await session.note(f"{needs.source} asks for {toolchain}, but --runtime local uses this machine's own")
    elif toolchain != present:
        try:
            await session.switch(toolchain)
        except Problem as problem:
            asker = f"{needs.source} asks for {toolchain}. " if needs.source else ""
            raise Problem(problem.code, asker + problem.message) from None
    return await install(session, launch)


async def start_app(
    session: Session, launch: Launch | None = None, *, synced: bool = False, prepared: bool = False
) -> AppState:
    """Start the app, in place of one that runs. A new `launch` is kept once it has started."""
    wanted = launch or session.launch
    if not wanted.has_app:
        raise Problem(Code.INVALID, "This session has no app yet. Start one with run_app.")
    async with session.launching:
        first_line = await session.ask(int, "logs.next_line")
        if not synced:
            await sync(session)
        if not prepared:
            await prepare(session, wanted)
        app = await session.ask(
            AppState,
            "app.start",
            launch=wanted.model_dump(),
            env=session.row.env | _injection(session),
            first_line=first_line,
            debug="debug" in session.row.grants,
        )
        session.update(launch=wanted.model_dump(), app=app.model_dump())
    return await _built(session, app)


def _injection(session: Session) -> dict[str, str]:
    """Tells the probes how much to load."""
    return {"REFLEXBOX_INJECT": next((grant for grant in ("eval", "inject") if grant in session.row.grants), "")}


async def _built(session: Session, app: AppState) -> AppState:
    """Wait out a build, with no lock held, so that a stop or another start can cut it short."""
    supervisor = await session.supervisor()  # asking the session would wake one that is stopped meanwhile
    while app.state == "starting":
        app = await supervisor.ask(AppState, "app.built", wait=BUILD_NEWS_SECONDS)
        if app.state == "starting":
            page = await supervisor.ask(LogPage, "logs.read", after=None, count=1)
            session.progress(next((line.text.strip()[:200] for line in page.lines()), "Building"))
    return app
