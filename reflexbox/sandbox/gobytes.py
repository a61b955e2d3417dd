"""Go's bytes are mostly text, and its durations seconds. Delve gives both as numbers."""

import json
import re

STRAY = re.compile("[\x00-\x08\x0e-\x1f\udc80-\udcff]")


def as_seconds(value: str) -> str | None:
    """Of a `time.Duration`, which Delve calls after some constant that is as long."""
    number = re.search(r"(-?\d+)\)?$", value.partition(" = ")[0])
    return number and f"{int(number[1]) / 1e9:g}s"


def as_text(numbers: list[str], *, goes_on: bool) -> str | None:
    """Of a `[]byte`, if nearly all of it is that."""
    text = bytes(map(int, numbers)).decode(errors="surrogateescape")
    if 4 * len(STRAY.findall(text)) > len(text):
        return None
    quoted = json.dumps(f"{text}…" if goes_on else text, ensure_ascii=False)
    return "[]byte({})".format(STRAY.sub(lambda stray: rf"\x{ord(stray[0]) % 256:02x}", quoted))
