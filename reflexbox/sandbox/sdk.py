"""The SDKs, present in every sandbox with nothing installed."""

import os
from contextlib import suppress
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
FOLDER = _PACKAGE / "sdk" if (_PACKAGE / "sdk").is_dir() else _PACKAGE.parent / "sdk"
"""A wheel and an image have them inside the package; a checkout, beside it."""


def place(above_workspace: Path) -> None:
    """Node looks for a package in each folder above a file, for `import` as for `require`."""
    link = above_workspace / "node_modules" / "reflexbox"
    with suppress(OSError):
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(FOLDER / "node")


def environment(env: dict[str, str]) -> dict[str, str]:
    path = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(FOLDER / "python")]))
    return env | {"PYTHONPATH": path, "REFLEXBOX_SDK": str(FOLDER)}
