import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).parent


class ToolError(Exception):
    pass


def run_tool(name, *arguments):
    command = [sys.executable, str(TOOLS / name), *arguments]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    process.wait()
    output = process.stdout.read()
    if process.returncode:
        raise ToolError(f"{name} ended with {process.returncode}")
    return output
