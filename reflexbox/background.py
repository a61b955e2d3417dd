"""Starts our own long-lived processes."""

import os
import subprocess
import sys
from pathlib import Path

from reflexbox.settings import data_dir


def spawn(arguments: list[str], log: Path) -> subprocess.Popen[bytes]:
    """Run `reflexbox ARGUMENTS` away from the terminal and the project, whose modules could shadow ours."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with log.open("ab") as output:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "reflexbox", *arguments],
            cwd=data_dir(),
            env=env | {"REFLEXBOX_DATA_DIR": str(data_dir())},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
