"""Files cut into chunks, and put together from them. `FILE#N.zst` is a file's Nth chunk, and `FOLDER#` a folder."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

from reflexbox.files.trees import Content, check_name, nearby

CHUNK = 2**20
PACKED = ".zst"
WRITERS = 2


def file_of(chunk: str) -> str:
    return chunk.rpartition("#")[0]


def chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while len(data := file.read(CHUNK)) == CHUNK:
            yield data
    yield data


def write_chunks(chunks: Iterable[tuple[str, Content]], path_of: Callable[[str], Path]) -> None:
    @cache
    def made(folder: str) -> str:
        (path := path_of(f"{folder}/file").parent).mkdir(0o700, parents=True, exist_ok=True)
        return nearby(path)

    with ThreadPoolExecutor(WRITERS) as writers:
        writing = deque[Future[None]]()
        for chunk, content in chunks:
            name, _, number = check_name(chunk).rpartition("#")
            folder, _, base = name.rpartition("/") if number else (name, "", "")
            place = made(folder)
            if number:
                writing.append(writers.submit(_write_chunk, f"{place}/{base}", number, content.data))
            while len(writing) > 4 * WRITERS:
                writing.popleft().result()
        for last in writing:
            last.result()


def _write_chunk(path: str, number: str, stored: bytes) -> None:
    import zstandard

    data = zstandard.decompress(stored) if number.endswith(PACKED) else stored
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600), "wb") as file:
        file.seek(int(number.removesuffix(PACKED)) * CHUNK)
        file.write(data)
        if len(data) < CHUNK:
            file.truncate()
