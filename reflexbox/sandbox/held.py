"""An earlier upload of the project, unpacked beside an empty workspace, so that only the edits since need to arrive."""

import asyncio
import shutil
from pathlib import Path

from reflexbox.files.folder import Folder
from reflexbox.wire.channel import Channel


class Held(Folder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "files", disposable=True)
        self.name: str | None = None
        """The upload's, while it is here whole and unedited."""

    async def hold(self, channel: Channel, name: str, limits: list[int]) -> None:
        await self.clear()
        self.root.mkdir(parents=True)
        await self.receive(channel, [], {}, limits)
        self.name = name

    async def clear(self) -> None:
        self.name = None
        if self.root.parent.exists():
            await asyncio.to_thread(shutil.rmtree, self.root.parent, ignore_errors=True)
