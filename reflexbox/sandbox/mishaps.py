"""Why a start failed, in one line with the flag that mends it, as far as the app's last words tell."""

import re
import tomllib
from pathlib import Path

ERROR = r"(?m)^\s*(?:[\w.]*(?:Error|Exception)\b.*|(?i:error|fatal|panic)\b.*)"
REMARK = r"(?m)^(?!.*(Error|Exception|Configured)\b).{0,80}\b(INFO|WARN|WARNING)\b.*"
FAREWELL = r"Application startup failed"
"""What a server says after the error that stopped it."""
WIDTH = 200


def cause(printed: str, shortfall: list[str]) -> str | None:
    """`shortfall` is what the install could not do, which explains a missing module better than its absence does."""
    if last_error(printed):  # then no remark in its log stopped the app
        printed = re.sub(REMARK, "", printed)
    for known in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["causes"]:
        if found := re.search(known["sign"], printed):
            name = next(filter(None, found.groups()), "")[:WIDTH]
            stem = name.partition(".")[0].replace("_", "-").lower()
            whys = [line for line in shortfall if stem in line.lower()]
            whys += [line for line in shortfall if "stands in" not in line]  # another release has the same modules
            if whys and known.get("missing"):
                return f"{name} is missing. {whys[0][: 2 * WIDTH].rstrip('.')}. Try --toolchain, --package or --setup"
            return str(known["say"]).format(name)
    return None


def last_error(printed: str) -> str | None:
    errors = re.findall(ERROR, printed)
    return _last([each for each in errors if not re.search(FAREWELL, each)] or errors)


def last_words(printed: str) -> str:
    return last_error(printed) or _last(printed.strip().splitlines()) or "it printed nothing"


def _last(lines: list[str]) -> str | None:
    return lines[-1].strip()[:WIDTH].rstrip(".") if lines else None
