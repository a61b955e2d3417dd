import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def environment():
    return {**os.environ, "LC_ALL": "C.UTF-8", "SIZER_UNITS": "mm"}


def launch(script, *args):
    return subprocess.Popen(
        [sys.executable, str(HERE / script), *args],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment(),
        text=True,
    )
