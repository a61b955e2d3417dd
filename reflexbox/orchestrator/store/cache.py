"""One user's finished installs, which only sandboxes ever unpack, their large uploads, and notes."""

import asyncio
import hashlib
import json
import os
import tempfile
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.settings import data_dir

STOCK, UPLOAD = ".stock", ".upload"
UPLOAD_NAME = r"^[0-9a-f]{32}$"


class Stock(BaseModel):
    """An install that a sandbox can be given: it is laid over a `base`, or else it unpacks an `archive`."""

    key: str
    """What it was installed from."""
    base: str | None = None
    layers: dict[str, int] = {}
    """The base and those that it rests on, with their bytes."""
    archive: Path | None = None
    generation: int = 1
    """How many installs in a row have handed their downloads on to it."""
    own: bool = False
    """Whether its manifests were a person's own."""
    warm: bool = False
    """Whether what can be compiled later has been."""


async def pieces_of(path: Path, start: int = 0) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        while data := await asyncio.to_thread(file.read, 2**20):
            yield data


def bases() -> set[str]:
    """Those that any user's cache names."""
    stocks = map(_stock_at, (data_dir() / "installs").glob(f"*/*{STOCK}"))
    return {base for stock in stocks if stock for base in stock.layers}


def project_key(row: SessionRow) -> str:
    """Of the note that names a project's latest install. It depends on the image, as the install does."""
    image = row.language, row.version, row.launch.get("image"), row.launch.get("additions")
    return Cache.key(row.runtime, row.project or row.forked_from or row.id, image, row.launch.get("entry"))


def _stock_at(path: Path) -> Stock | None:
    with suppress(OSError, ValidationError):
        return Stock.model_validate_json(path.read_bytes())
    return None


class Cache:
    """Writing drops the entries that were used longest ago, down to `max_bytes`."""

    def __init__(self, user_id: str, max_bytes: int = 0) -> None:
        self._folder = data_dir() / "installs" / user_id
        self.max_bytes = max_bytes

    @staticmethod
    def key(*made_of: object) -> str:
        return hashlib.sha256(json.dumps(made_of, sort_keys=True).encode()).hexdigest()

    def recall(self, key: str) -> str | None:
        with suppress(FileNotFoundError):
            os.utime(self._folder / key)
            return (self._folder / key).read_text(encoding="utf-8")
        return None

    async def remember(self, key: str, text: str) -> None:
        async def pieces() -> AsyncIterator[bytes]:
            yield text.encode(errors="replace")

        await self.write(key, pieces())

    def stock(self, key: str | None) -> Stock | None:
        if stock := _stock_at(note := self._folder / f"{key}{STOCK}"):
            with suppress(FileNotFoundError):
                for path in filter(None, (stock.archive, note)):
                    os.utime(path)
                return stock
        return None

    def latest(self, row: SessionRow) -> Stock | None:
        """The install that this session is likely to need."""
        return self.stock(self.recall(project_key(row)))

    async def keep(self, key: str, stock: Stock) -> None:
        await self.remember(key + STOCK, stock.model_dump_json())

    def upload(self, name: str | None) -> Path | None:
        with suppress(FileNotFoundError):
            os.utime(path := self._folder / f"{name}{UPLOAD}")
            return path
        return None

    def latest_upload(self, row: SessionRow) -> Path | None:
        return self.upload(self.recall(self.key(UPLOAD, row.project)))

    async def keep_upload(self, row: SessionRow, name: str, archive: Path) -> str | None:
        """In place of the project's last. None if it does not fit, or the name is taken."""
        with suppress(OSError):
            if row.project and archive.stat().st_size < self.max_bytes // 2 and not self.upload(name):
                if last := self.latest_upload(row):
                    last.unlink()
                await self.remember(self.key(UPLOAD, row.project), name)
                os.link(archive, self._folder / f"{name}{UPLOAD}")
                self._trim(keep=f"{name}{UPLOAD}")
                return name
        return None

    def forget(self, key: str) -> None:
        (self._folder / f"{key}{STOCK}").unlink(missing_ok=True)

    def too_large(self) -> Problem:
        limit = f"{self.max_bytes >> 20} MB (the limit is REFLEXBOX_INSTALL_CACHE_MB)"
        return Problem(Code.TOO_LARGE, f"The dependencies are over {limit}.")

    async def write(self, key: str, archive: AsyncIterable[bytes]) -> Path:
        """An archive that is cut short leaves nothing."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self._folder, suffix=".part", delete=False) as file:
            try:
                async for data in archive:
                    if file.tell() + len(data) > self.max_bytes:
                        raise self.too_large()
                    file.write(data)
                file.flush()
                Path(file.name).rename(self._folder / key)
            finally:
                Path(file.name).unlink(missing_ok=True)
        self._trim(keep=key)
        return self._folder / key

    def _trim(self, keep: str) -> None:
        room, counted = self.max_bytes, set[str]()
        with suppress(FileNotFoundError):  # another server on this folder is trimming it too
            for path in sorted(self._folder.iterdir(), key=lambda path: (path.name != keep, -path.stat().st_mtime)):
                layers = stock.layers if path.suffix == STOCK and (stock := _stock_at(path)) else {}
                room -= path.stat().st_size + sum(layers[base] for base in layers.keys() - counted)
                counted |= layers.keys()
                if room < 0 and path.name != keep:
                    path.unlink()
