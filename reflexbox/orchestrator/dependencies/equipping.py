"""Puts a session on the image that its plan calls for."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import PACKAGE, Toolchain
from reflexbox.images.services import Server
from reflexbox.models.sessions import Launch
from reflexbox.orchestrator.dependencies.installing import own_key
from reflexbox.orchestrator.dependencies.stocks import cache_of
from reflexbox.orchestrator.policy import terms
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.plan.model import Fact, Plan, Tool
from reflexbox.plan.services import YOUR_OWN

MAX_ADDITIONS = 200
Fit = Callable[[list[str]], Awaitable[str]]
"""Picks one of several versions of Python."""


async def equip(fit: Fit, policy: PolicySettings, session: Session, launch: Launch, plan: Plan) -> None:
    """What the plan only inferred is done without if its image cannot be had. What was asked for is not."""
    _check(plan)
    if session.row.runtime == "local":
        return await _do_without(session, plan)
    tools = [await _fitted(fit, plan, tool) for tool in plan.tools]
    packages = [fact.value for fact in plan.packages]
    services = list(plan.services)
    if not session.row.owner.admin:
        packages = [name for name in packages if name[-1] != "?" or terms.allows_package(policy, name)]
        for fact in [fact for fact in services if not (_asked(fact) or terms.allows_service(policy, fact.value))]:
            services.remove(fact)
            await session.note(
                f"{fact.value} is not started: REFLEXBOX_MEMBER_SERVICES forbids it. {YOUR_OWN}", "error"
            )
        terms.check(policy, packages=packages, services=[fact.value for fact in services])
    whole = _toolchain(tools, [*packages, *(fact.value for fact in services)], launch.image)
    firm = [tool for tool in tools[1:] if tool.firm]
    main = _series(tools[0]) if tools[0].firm else replace(tools[0], version=None)
    named = [*(name for name in packages if name[-1] != "?"), *(fact.value for fact in services if _asked(fact))]
    least = _toolchain([main, *firm], named, launch.image)
    failures = cache_of(session)
    if whole != least:
        why = known = failures.recall(failure := own_key(session, repr(whole)))
        if not known:
            try:
                return await _move(session, whole)
            except Problem as problem:
                await failures.remember(failure, why := problem.message)
        if not (known and session.app.starts):  # once in each session
            await session.note(f"There is no image of {whole}, so {least} stands in. {why}", "error")
    try:
        await _move(session, least)
    except Problem as problem:
        asker = f"{main.source.partition(':')[0]} asks for {Toolchain(main.language, main.version)}. "
        raise Problem(problem.code, (asker if main.version else "") + problem.message) from None


def _series(tool: Tool) -> Tool:
    """conda-forge skips some patch releases, and another of the series runs what a version file was written for."""
    release = re.fullmatch(r"(\d+\.\d+)\.\d+", tool.version or "")
    return replace(tool, version=release[1]) if release and ".python-version" in tool.source else tool


def _asked(service: Fact) -> bool:
    return service.source == "--service"


def _check(plan: Plan) -> None:
    """The plan is the sandbox's word, and these parts of it go into a build that runs as root."""
    versions = [version for tool in plan.tools for version in (tool.version, *tool.choices) if version]
    if not (
        0 < len(plan.tools) + len(plan.packages) <= MAX_ADDITIONS
        and plan.tools
        and all(re.fullmatch(r"[a-z]{1,16}", tool.language) for tool in plan.tools)
        and all(re.fullmatch(r"[\w.,|<>=!~* ]{1,64}", version) for version in versions)
        and all(re.fullmatch(PACKAGE, fact.value) for fact in plan.packages)
        and all(fact.value == str(Server.named(fact.value)) for fact in plan.services)
        and len({Server.named(fact.value).kind for fact in plan.services}) == len(plan.services)
    ):
        raise Problem(Code.INVALID, "The plan names too many packages, or a toolchain that cannot be. See get_plan.")


async def _fitted(fit: Fit, plan: Plan, tool: Tool) -> Tool:
    if len(tool.choices) < 2 or not any(install.pins for install in plan.installs):
        return tool
    version = await fit(tool.choices)
    return tool if version == tool.choices[0] else replace(tool, version=version, firm=False)


def _toolchain(tools: list[Tool], packages: list[str], image: str | None) -> Toolchain:
    main, *others = tools
    languages = [f"{tool.language}@{tool.version or ''}" for tool in others if tool.firm or not image]
    return Toolchain(main.language, main.version, image, (*languages, *sorted(packages)))


async def _move(session: Session, toolchain: Toolchain) -> None:
    present = session.toolchain
    if not toolchain.shares_image_with(present):
        await session.sandbox.switch(toolchain)
    elif (toolchain.language, toolchain.version) != (present.language, present.version):
        session.update(language=toolchain.language, version=toolchain.version)


async def _do_without(session: Session, plan: Plan) -> None:
    main = plan.tools[0]
    if (main.language, main.version) != (session.row.language, session.row.version):
        session.update(language=main.language, version=main.version)
        if main.version:
            wanted = f"{main.source.partition(':')[0]} asks for {Toolchain(main.language, main.version)}"
            await session.note(f"{wanted}, but --runtime local uses this machine's own")
    if plan.services:
        listed = ", ".join(fact.value for fact in plan.services)
        await session.note(
            f"--runtime local runs no services, so {listed} must be on this machine, and -e must lead there"
        )
    if named := [fact.value for fact in plan.packages if fact.value[-1] != "?"]:
        await session.note(
            f"--runtime local installs no Debian packages, so {', '.join(named)} must be on this machine"
        )
