"""A session's sandbox is surveyed; an install's own sandbox installs and compiles."""

import asyncio
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import reflexbox
from reflexbox.files.moves import fingerprint_at
from reflexbox.plan.installers import ecosystem
from reflexbox.plan.making import SETUP
from reflexbox.plan.model import Install
from reflexbox.sandbox import disk, endings
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.dependencies import revision, wheels
from reflexbox.sandbox.dependencies.installed import Record, move, new_paths, paths_in, reused
from reflexbox.sandbox.dependencies.survey import among_inputs, inputs, toolchain_stamp
from reflexbox.sandbox.planning import plan_of
from reflexbox.sandbox.processes import LOCAL_MARK, Child
from reflexbox.wire.channel import Channel

COMPILE_SECONDS = 600
COPYING = {"UV_LINK_MODE": "copy", "npm_config_package_import_method": "copy"}
"""A hard link to a file in a base has the overlay copy it and wait for the disk, which is slower than a plain copy."""
CA_VARIABLES = (
    *("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "GIT_SSL_CAINFO"),
)


async def survey(box: Box, channel: Channel, launch: dict[str, Any]) -> dict[str, Any] | None:
    """None when there is nothing to install."""
    if not (steps := plan_of(box.workspace, box.installed, launch).installs):
        return None
    languages, setup = [step.language for step in steps], steps[0].script if steps[0].name == SETUP else ""
    files = await inputs(box.workspace, launch["entry"] or launch["cwd"], languages, setup, box.installed.made)
    needs = {"steps": [asdict(step) | {"source": ""} for step in steps], "inputs": files}
    return {"needs": needs, "toolchains": list(map(toolchain_stamp, languages)), "installed": box.installed.key}


async def deleted(box: Box, channel: Channel, names: list[str], languages: list[str]) -> list[str]:
    """The manifests among the names that the workspace no longer has."""
    return [name for name in among_inputs(names, languages) if not os.path.lexists(box.workspace.root / name)]


async def conclude(box: Box, channel: Channel, failure: str | None) -> list[str]:
    """Keep how the install ended, for a start that fails to point to. Returns what fell short in one that worked."""
    box.installed.failure = failure
    return box.installed.record.shortfall


async def shortfall(box: Box, channel: Channel) -> list[str]:
    """Why the last install failed, or what it left out."""
    return box.installed.shortfall


async def rebuild(box: Box, channel: Channel, wait: float) -> dict[str, str | None] | None:
    """None if the project has no extension modules. A full disk must not keep a command from making room."""
    with suppress(OSError, ValueError):
        return await box.extensions.rebuild(box.environment({}), wait) if box.installed.extensions.exists() else None
    return {}


async def fit(
    box: Box, channel: Channel, pins: list[str], choices: list[str], env: dict[str, str], ca: str, wait: float
) -> str:
    return await wheels.newest_fitting(pins, choices, box.home, _environment(box, env, ca))


async def install(
    box: Box,
    channel: Channel,
    steps: list[dict[str, Any]],
    described: str | None,
    env: dict[str, str],
    ca: str,
    wait: float,
) -> str:
    """Sends the installers' output. Returns how the first failed, or nothing. A later one fails by itself."""
    root, installs = box.workspace.root, [Install(**step) for step in steps]
    record = Record(None, str(root.parent), env=_variables(installs, "env"))
    for earlier in box.installed.stocks():
        for name in {*reused("home"), *reused("deps"), *reused("deps", "compiled")}:
            move(earlier / name, root.parent / name)
        env |= COPYING if os.path.ismount(disk.OWN) else {}
    box.installed.save(record)
    (box.installed.folder / "bin").mkdir()
    (left_out := box.state / "shortfall").touch()
    if any(step.asks_git for step in installs):
        await revision.stand_in(root, described)
    env |= {"REFLEXBOX_SHORTFALL": str(left_out), "REFLEXBOX_WORKSPACE": str(root), "REFLEXBOX_PYTHON": sys.executable}
    env |= {"REFLEXBOX_CODE": str(Path(reflexbox.__file__).parents[1]), "TMPDIR": tempfile.mkdtemp(dir=box.home)}
    before, deadline = paths_in(root, [".git"]), asyncio.get_running_loop().time() + wait
    for step in installs:
        script = f"{ecosystem(step.language).get('before', '')}\n{step.script}"
        ending = await _run(box, channel, replace(step, script=script), _environment(box, env, ca), deadline)
        if ending and step is installs[0]:
            for batch in box.log.read(None, 5, ("error", "system"))[0]:  # what the proxy refused
                await channel.send(b"\n" + b"\n".join(batch.lines))
            return ending
        if ending:
            record.whole = False
            record.shortfall.append(f"The {step.language} packages are left out: {step.name} {ending}")
    scrap = {name for step in installs if step.name != SETUP for name in ecosystem(step.language).get("scrap", ())}
    new = {box.workspace.name(path): path for path in new_paths(root, before)}
    record.paths = [name for name, path in new.items() if path.name not in {*scrap, "__pycache__"}]
    record.locks = {mark: name for name, path in new.items() if path.name in scrap and (mark := fingerprint_at(path))}
    record.env |= _variables(installs, "offline")
    record.shortfall += left_out.read_text(errors="replace").splitlines()[:50]
    box.installed.save(record)
    box.extensions.note(before)
    if LOCAL_MARK not in os.environ:  # there each sandbox has other paths, so compilers would start again
        soon = min(deadline, asyncio.get_running_loop().time() + COMPILE_SECONDS)
        await _compile(box, channel, installs, "compile", _environment(box, env, ca), soon)
    return ""


async def warm(box: Box, channel: Channel, steps: list[dict[str, Any]], wait: float) -> None:
    """Compile, and clear away, what no start needs to wait for."""
    for earlier in {*box.installed.stocks()} - {box.installed.stock(box.installed.record.key or "")}:
        await asyncio.to_thread(shutil.rmtree, earlier, ignore_errors=True)
    installs = [Install(**step) for step in steps if LOCAL_MARK not in os.environ or step["language"] == "python"]
    await _compile(box, channel, installs, "later", box.environment({}), asyncio.get_running_loop().time() + wait)


async def _compile(
    box: Box, channel: Channel, installs: list[Install], kind: str, env: dict[str, str], deadline: float
) -> None:
    """What fails here is left for the session, which shows the error."""
    for step in installs:
        if script := ecosystem(step.language).get(kind):
            await _run(box, channel, replace(step, script=script), env, deadline)


async def is_whole(box: Box, channel: Channel) -> bool:
    return box.installed.record.whole


async def _run(box: Box, channel: Channel, step: Install, env: dict[str, str], deadline: float) -> str:
    script = box.state / "install.sh"  # it may be too long for an argument
    script.write_text(f"exec 2>&1\n{step.script}")
    output, oom_kills, status = bytearray(), endings.oom_kills(), None
    folder = box.workspace.resolve(step.folder)
    child = Child(["bash", "-e", script], cwd=folder, env=env, stdout=output.extend, stderr=output.extend)
    while status is None and asyncio.get_running_loop().time() < deadline:
        status = await child.wait(0.25)
        fresh, output[:] = bytes(output), b""
        await channel.send(fresh)
    await child.end_tree()
    if status is None:
        return "took too long (the limit is REFLEXBOX_INSTALL_MINUTES)"
    return endings.describe(status, oom_kills) if status else ""


def _variables(installs: list[Install], kind: str) -> dict[str, str]:
    """Those of each language, whose $PROJECT is its own folder."""
    found: dict[str, str] = {}
    for step in installs:
        for name, value in ecosystem(step.language).get(kind, {}).items():
            value = value.replace("$PROJECT", os.path.normpath(f"$PROJECT/{step.folder.replace('$', '$$')}"))
            found[name] = os.pathsep.join([found[name], value]) if name == "PATH" and name in found else value
    return found


def _environment(box: Box, env: dict[str, str], ca: str) -> dict[str, str]:
    if ca:
        (box.state / "ca.pem").write_text(ca)
        env = env | dict.fromkeys(CA_VARIABLES, str(box.state / "ca.pem"))
    return box.environment({"NO_COLOR": "1", **env})
