"""Go's bytes are mostly text, and Delve gives them as numbers."""

import json
import re

STRAY = re.compile("[\x00-\x08\x0e-\x1f\udc80-\udcff]")


def as_text(numbers: list[str], *, goes_on: bool) -> str | None:
    """Of a `[]byte`, if nearly all of it is that."""
    text = bytes(map(int, numbers)).decode(errors="surrogateescape")
    if 4 * len(STRAY.findall(text)) > len(text):
        return None
    quoted = json.dumps(text + "…" * goes_on, ensure_ascii=False)
    return "[]byte({})".format(STRAY.sub(lambda stray: rf"\x{ord(stray[0]) % 256:02x}", quoted))
