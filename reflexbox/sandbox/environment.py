"""The variables that the app and the shell start with."""

import json
import os
from contextlib import suppress
from pathlib import Path

from reflexbox.plan.model import filled
from reflexbox.sandbox import sdk
from reflexbox.sandbox.dependencies.installed import Installed
from reflexbox.sandbox.network import Network
from reflexbox.sandbox.processes import LOCAL_MARK

GIT_IDENTITY = "[user]\n\tname = Reflexbox\n\temail = box@localhost\n"
"""Apps and tests that commit count on the one that every developer has."""


class Environment:
    def __init__(self, saved: Path, home: Path, network: Network, installed: Installed) -> None:
        self._saved, self._home, self._network, self._installed = saved, home, network, installed
        self.products = home / "build"
        """Where compilers write, so that the workspace holds only the project."""
        self.products.mkdir(parents=True, exist_ok=True)
        with suppress(OSError), (home / ".gitconfig").open("x") as settings:
            settings.write(GIT_IDENTITY)
        self._fixed = dict(os.environ)
        if LOCAL_MARK in self._fixed:  # there it finds our own code; in a container it is the image's
            self._fixed.pop("PYTHONPATH", None)
        self._fixed |= {"CARGO_TARGET_DIR": f"{self.products}/cargo", "ArtifactsPath": f"{self.products}/dotnet"}
        self._fixed |= {"npm_config_update_notifier": "false"}  # its check would be logged as a refused connection
        self.of_services: dict[str, str] = {}
        """What lets their clients connect with no arguments."""
        self._planned: dict[str, str] = {}
        with suppress(OSError, ValueError):
            self._planned = json.loads(saved.read_bytes())

    def adopt(self, planned: dict[str, str]) -> None:
        if planned != self._planned:
            self._planned = planned
            self._saved.write_text(json.dumps(planned))

    def __call__(self, extra: dict[str, str]) -> dict[str, str]:
        """The image's, then the plan's, then `extra`."""
        inherited = self._fixed | self._network.environment() | self._installed.environment() | self.of_services
        inherited |= {name: filled(value, extra) for name, value in self._planned.items()}
        inherited |= {"HOME": str(self._home), "LANG": "C.UTF-8", "PYTHONUNBUFFERED": "1"}
        return sdk.environment(inherited | extra)
