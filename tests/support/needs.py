"""What a test needs of the machine. Under CI a missing part fails the run; elsewhere the test skips and says why."""

import os
import shutil
from functools import cache

import pytest

from reflexbox.errors import Problem
from reflexbox.images import engine


@cache
def _docker_trouble():
    try:
        engine.connect().close()
    except Problem as problem:
        return problem.message
    return None


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need(name):
    """`name` is "docker" for a running engine, or else a program, whose path is returned."""
    if name == "docker":
        return _docker_trouble() and lacking(_docker_trouble())
    return shutil.which(name) or lacking(f"{name} is not installed")
