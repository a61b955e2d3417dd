"""A real Redis, and real `reflexbox worker` processes."""

import subprocess
from contextlib import contextmanager, suppress

import psutil

from tests.support.machine import REFLEXBOX, free_port
from tests.support.needs import need


class Redis:
    """It saves nothing, so a kill loses its data."""

    def __init__(self, folder):
        self.port = free_port()
        self.folder, self.url = folder, f"redis://:secret@127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", "secret", "--save", ""]
        self.process = subprocess.Popen([need("redis-server"), *options], cwd=self.folder, stdout=subprocess.PIPE)
        assert any(b"Ready to accept" in line for line in self.process.stdout), "Redis did not start"

    def kill(self):
        with self.process:
            self.process.kill()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


def kill_tree(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def worker(env, log, chat_slots=2):
    """Yields the process, and ends it and all its forks afterwards."""
    slots = {"CHAT": chat_slots, "TRIGGERED": 0, "REVIEW": 0}
    env = env | {f"REFLEXBOX_{kind}_SLOTS": str(count) for kind, count in slots.items()}
    command = [*REFLEXBOX, "worker"]
    with log.open("ab") as output, psutil.Popen(command, env=env, stdout=output, stderr=output) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                kill_tree([process, *process.children(recursive=True)])
