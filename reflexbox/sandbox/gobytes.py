"""Go's bytes are mostly text, and Delve gives them as numbers."""

import json


def as_text(numbers: list[str], *, goes_on: bool) -> str | None:
    """Of a `[]byte`, if that is what it holds."""
    text = bytes(map(int, numbers)).decode(errors="replace")
    if not "".join(text.split()).isprintable() or "\ufffd" in text[: -1 if goes_on else None]:  # a cut spoils one
        return None
    return f"[]byte({json.dumps(text + '…' * goes_on, ensure_ascii=False)})"
