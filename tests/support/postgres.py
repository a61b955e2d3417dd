"""A real PostgreSQL on loopback."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.machine import eventually, free_port
from tests.support.needs import need


class Postgres:
    def __init__(self):
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or Path(need("initdb")).parent
        self._folder, self._port = tempfile.mkdtemp(), free_port()
        self._as = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}  # it refuses to run as root
        self._names = (f"test{number}" for number in itertools.count())

    def __enter__(self):
        if self._as:
            shutil.chown(self._folder, "postgres")
        options = ["--username", "postgres", "--auth", "trust", "--no-sync", "--encoding", "UTF8", "--no-locale"]
        subprocess.run([self._programs / "initdb", *options, self._folder], check=True, capture_output=True, **self._as)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = ["-D", self._folder, "-h", "127.0.0.1", "-p", str(self._port), "-k", "", "-F"]
        self._process = subprocess.Popen([self._programs / "postgres", *options], stderr=subprocess.DEVNULL, **self._as)
        ready = [self._programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self._port)]
        eventually(lambda: subprocess.call(ready) == 0)

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait(60)

    def new_database(self, encoding="UTF8"):
        """Its URL."""
        server, name = f"postgresql://postgres@127.0.0.1:{self._port}", next(self._names)
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING {encoding}")
        return f"{server}/{name}"
