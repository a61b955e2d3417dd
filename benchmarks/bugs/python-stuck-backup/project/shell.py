import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def start_tool(script, *args):
    return subprocess.Popen(
        [sys.executable, str(HERE / script), *args],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "TZ": "UTC"},
    )
