"""A change to a session's plan, once a person has agreed to it."""

import json
from typing import Any

from reflexbox.models.approvals import Approval
from reflexbox.models.sessions import Launch
from reflexbox.orchestrator.launching.launcher import Launcher
from reflexbox.orchestrator.sessions.session import Session

KIND = "plan"


async def apply(launcher: Launcher, session: Session, change: dict[str, Any]) -> None:
    launch, values = session.launch, {name: change[name] for name in change.keys() & {"setup", "prepare", "test"}}
    values["toolchains"] = change.get("toolchain", launch.toolchains)
    values["packages"] = list(dict.fromkeys([*launch.packages, *change.get("packages", ())]))
    values["variables"] = launch.variables | change.get("env", {})
    if "command" in change:
        values |= {"command": change["command"], "entry": ".", "cwd": ".", "in_place_of": None}
    changed = Launch.model_validate(launch.model_dump() | values)
    session.update(launch=changed.model_dump())
    if changed.has_app:
        await launcher.start_app(session)


async def apply_approved(launcher: Launcher, session: Session, approval: Approval) -> None:
    """What is applied is the very text that was shown."""
    await apply(launcher, session, json.loads(approval.detail))
