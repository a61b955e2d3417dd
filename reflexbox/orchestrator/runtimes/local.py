"""Sandboxes as plain processes, each on its own folder. This keeps the user's files apart and isolates nothing."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

import reflexbox
from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import Toolchain
from reflexbox.orchestrator.runtimes.base import Progress, Runtime, Stream
from reflexbox.wire.peer import over_stream

MARK = "REFLEXBOX_SANDBOX"
# Version managers find their toolchains through the real home folder, which the sandbox does not get.
TOOLCHAIN_HOMES = {"PYENV_ROOT": ".pyenv", "RUSTUP_HOME": ".rustup", "ASDF_DATA_DIR": ".asdf"}


class LocalRuntime(Runtime):
    def __init__(self, folder: Path, *mode: str) -> None:
        self._folder = folder
        self._mode = mode

    async def start(self, sandbox: str, toolchain: Toolchain, progress: Progress, base: str | None = None) -> None:
        with suppress(OSError):
            (await self._dial(sandbox)).close()
            return
        if not shutil.which("git"):
            raise Problem(Code.UNAVAILABLE, "The local runtime needs git. Install it and try again.")
        await self.stop(sandbox)
        home = self._folder / sandbox
        try:
            home.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Problem(Code.UNAVAILABLE, f"Cannot make {home}: {error.strerror}.") from None
        # A socket's path may be about 100 bytes long, which a data folder alone can exceed.
        address = Path(tempfile.mkdtemp(prefix="reflexbox-", dir="/tmp")) / "socket"
        (home / "socket").symlink_to(address)
        env = {name: os.environ.get(name, str(Path.home() / usual)) for name, usual in TOOLCHAIN_HOMES.items()}
        env |= {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(Path(reflexbox.__file__).parents[1]),
            MARK: self._mark(sandbox),
        }
        with (home / "supervisor.log").open("wb") as log:
            subprocess.Popen(
                [sys.executable, "-P", "-m", "reflexbox.sandbox", home, address, *self._mode],
                cwd=home,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    async def connect(self, sandbox: str) -> Stream:
        for _ in range(2000):
            with suppress(OSError):
                return await self._dial(sandbox)
            await asyncio.sleep(0.01)
        raise Problem(Code.UNAVAILABLE, f"The supervisor did not start. See {self._folder / sandbox}.")

    async def stop(self, sandbox: str) -> None:
        link = self._folder / sandbox / "socket"
        if link.is_symlink():
            await asyncio.to_thread(_kill_marked, self._mark(sandbox))
            for socket in (link.readlink(), link.readlink().with_name("probes")):
                socket.unlink(missing_ok=True)
            with suppress(OSError):
                link.readlink().parent.rmdir()
            link.unlink()

    async def destroy(self, sandbox: str) -> None:
        await self.stop(sandbox)
        await asyncio.to_thread(shutil.rmtree, self._folder / sandbox, ignore_errors=True)

    async def sandboxes(self) -> set[str]:
        return {home.name for home in self._folder.glob("*")}

    def _mark(self, sandbox: str) -> str:
        """With the install, since a restored backup's sandboxes have the original's ids."""
        return f"{self._folder.name}/{sandbox}"

    async def _dial(self, sandbox: str) -> Stream:
        reader, writer = await asyncio.open_unix_connection((self._folder / sandbox / "socket").readlink())
        return Stream(*over_stream(reader, writer), writer.close)


def _kill_marked(mark: str) -> None:
    """Every process of a sandbox inherits its mark, even one that has left its parent and group."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(MARK) == mark:
                process.kill()
