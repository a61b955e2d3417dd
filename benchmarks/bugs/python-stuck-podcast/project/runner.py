import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def start(script, *args):
    return subprocess.Popen(
        [sys.executable, str(HERE / script), *map(str, args)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
