import shlex
import subprocess
import time
from dataclasses import dataclass


@dataclass
class Result:
    code: int
    output: str
    seconds: float

    def tail(self, count=10):
        return "\n".join(self.output.splitlines()[-count:])


def run(command):
    began = time.monotonic()
    process = subprocess.Popen(shlex.split(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    process.wait()
    output = process.stdout.read()
    return Result(process.returncode, output, time.monotonic() - began)
