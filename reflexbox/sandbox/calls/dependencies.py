"""A session's sandbox is surveyed and adopts; an install's own sandbox installs and packs."""

import asyncio
import os
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox import endings
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.dependencies.installed import Record
from reflexbox.sandbox.dependencies.survey import among_inputs, choose, inputs, table, toolchain_stamp
from reflexbox.sandbox.git import plain_env
from reflexbox.sandbox.processes import Child, capture
from reflexbox.wire.channel import Channel

CA_VARIABLES = (
    *("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "GIT_SSL_CAINFO"),
)


async def survey(box: Box, channel: Channel, place: str, language: str, setup: str | None) -> dict[str, Any] | None:
    """None when there is nothing to install."""
    ours = set(box.installed.record.paths)
    if not (step := choose(box.workspace, place, language, setup, ours)):
        return None
    files = await inputs(box.workspace, place, language, setup, ours)
    needs = {"step": asdict(step), "inputs": files, "toolchain": toolchain_stamp(language)}
    return {"needs": needs, "installed": box.installed.key}


async def deleted(box: Box, channel: Channel, names: list[str], language: str) -> list[str]:
    """The manifests among the names that the workspace no longer has."""
    return [name for name in among_inputs(names, language) if not os.path.lexists(box.workspace.root / name)]


async def install(
    box: Box, channel: Channel, key: str, language: str, step: dict[str, str], env: dict[str, str], ca: str, wait: float
) -> str:
    """Sends the installer's output. Returns how it failed, or nothing if it succeeded."""
    ecosystem, root = table().get(language, {}), box.workspace.root
    record = Record(key, str(root.parent), step["folder"], env=ecosystem.get("env", {}))
    box.installed.save(record)
    (box.installed.folder / "bin").mkdir()
    if ca:
        (box.state / "ca.pem").write_text(ca)
        env |= dict.fromkeys(CA_VARIABLES, str(box.state / "ca.pem"))
    before = {Path(folder, name) for folder, folders, files in os.walk(root) for name in folders + files}
    output, oom_kills = bytearray(), endings.oom_kills()
    child = Child(
        ["bash", "-ec", f"exec 2>&1\n{ecosystem.get('before', '')}\n{step['script']}"],
        cwd=box.workspace.resolve(step["folder"]),
        env=box.environment({"NO_COLOR": "1", "TMPDIR": tempfile.mkdtemp(dir=box.home), **env}),
        stdout=output.extend,
        stderr=output.extend,
    )
    status, deadline = None, asyncio.get_running_loop().time() + wait
    while status is None and asyncio.get_running_loop().time() < deadline:
        status = await child.wait(0.25)
        fresh, output[:] = bytes(output), b""
        await channel.send(fresh)
    await child.end_tree()
    if status != 0:
        for batch in box.log.read(None, 5, ("error", "system"))[0]:  # what the proxy refused
            await channel.send(b"\n" + b"\n".join(batch.lines))
        timeout = f"took over {wait:g} s (the limit is REFLEXBOX_INSTALL_MINUTES)"
        return timeout if status is None else endings.describe(status, oom_kills)
    scrap = ecosystem.get("scrap", ()) if step["name"] != "the setup command" else ("__pycache__",)
    record.paths = [box.workspace.name(path) for path in _made(root, before) if path.name not in scrap]
    record.env = record.env | ecosystem.get("offline", {})
    box.installed.save(record)
    return ""


async def pack(box: Box, channel: Channel) -> None:
    root = box.workspace.root
    names = [box.installed.folder.name, *(f"{root.name}/{name}" for name in box.installed.record.paths)]
    with tempfile.NamedTemporaryFile(dir=box.state) as archive, tempfile.TemporaryFile(dir=box.state) as listing:
        listing.write(b"".join(b"./%s\0" % os.fsencode(name) for name in names))
        listing.seek(0)
        await _tar("-cf", archive.name, "--null", "-T", "-", cwd=root.parent, stdin=listing)
        while data := archive.read(2**18):
            await channel.send(data)


async def adopt(box: Box, channel: Channel) -> None:
    """Take in what `pack` sent. Nothing is touched until all of it has arrived."""
    with tempfile.TemporaryDirectory(dir=box.state) as folder:
        with tempfile.TemporaryFile(dir=box.state) as spool:
            async for data in channel:
                spool.write(data)
            spool.seek(0)
            await _tar("-xf", "-", cwd=Path(folder), stdin=spool)
        await asyncio.to_thread(box.installed.adopt, Path(folder))


def _made(folder: Path, before: set[Path]) -> Iterator[Path]:
    """The topmost paths that are new."""
    for path in folder.iterdir():
        if path not in before:
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _made(path, before)


async def _tar(*args: str, cwd: Path, stdin: IO[bytes]) -> None:
    status, _, errors = await capture(["tar", *args], cwd=cwd, env=plain_env(), seconds=600, stdin=stdin)
    if status:
        raise Problem(Code.UNAVAILABLE, f"Moving the dependencies failed: {errors.decode(errors='replace')[-300:]}")
