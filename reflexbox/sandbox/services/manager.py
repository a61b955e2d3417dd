"""All of a sandbox's services, and the names and ports by which the project expects to find them."""

import asyncio
import json
import os
from contextlib import suppress
from dataclasses import asdict, astuple, replace
from functools import partial
from pathlib import Path
from typing import Any

from reflexbox.errors import Problem
from reflexbox.images.services import Server
from reflexbox.plan import leads
from reflexbox.plan.model import Lead, Service, filled
from reflexbox.sandbox.environment import Environment
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.ports import Ports
from reflexbox.sandbox.services.instance import Instance
from reflexbox.sandbox.services.names import Names
from reflexbox.sandbox.workspace import Workspace
from reflexbox.wire.splice import Socket, attending, splice

Json = dict[str, Any]


def completed(planned: Json, env: dict[str, str]) -> Service:
    """With what only the session's own variables tell."""
    ways = [
        Lead(filled(host, env), port, filled(role, env), filled(password, env), filled(database, env))
        for host, port, role, password, database in (astuple(Lead(**each)) for each in planned["leads"])
    ]
    ways += leads.of_variables(env, Server.named(planned["value"]).kind)
    told = {name: filled(value, env) for name, value in planned["env"].items()}
    return replace(Service(**planned), source="", leads=list(filter(leads.is_sound, ways)), env=told)


class Services:
    def __init__(
        self, data: Path, run: Path, workspace: Workspace, environment: Environment, ports: Ports, log: Log
    ) -> None:
        self.instances: dict[str, Instance] = {}
        self.turn = asyncio.Lock()
        """Held to start or stop any, and to copy their files."""
        self._new = partial(Instance, data=data, run=run, workspace=workspace, log=log)
        self._data, self._saved = data, run / "services.json"
        self._environment, self._ports, self._log = environment, ports, log
        self._names = Names()
        self._detours: dict[int, asyncio.Server] = {}

    async def run(self, wanted: list[Service]) -> list[str]:
        """Have just these running. Returns what went wrong, which is logged too."""
        for kind, instance in list(self.instances.items()):
            if instance.service not in wanted:
                await self.instances.pop(kind).stop()
        for service in wanted:
            if os.path.isdir((server := Server.named(service.value)).prefix):
                self.instances.setdefault(server.kind, self._new(service))
        instances = list(self.instances.values())
        self._ports.services = {
            port for each in instances for port in (each.port, *each.server.entry.get("inner_ports", ()))
        }
        self._environment.of_services = {name: value for each in instances for name, value in each.shell.items()}
        troubles = []
        try:
            for folder in (self._data, self._saved.parent):
                folder.mkdir(parents=True, exist_ok=True)
            self._saved.write_text(json.dumps(list(map(asdict, wanted))))
            await self._names.serve({lead.host.lower() for each in wanted for lead in each.leads} - {""})
        except OSError as error:
            troubles.append(f"The services could not be given their folders or names: {error.strerror}.")
        await self._open_detours()
        down = [each for each in instances if each.state in ("stopped", "failed")]
        troubles += filter(None, await asyncio.gather(*map(self._start, down)))
        for trouble in troubles:
            self._log.note(trouble, "error")
        return troubles

    async def create(self, names: list[str]) -> None:
        """Their files, ahead of their first start."""
        for name in names:
            if os.path.isdir(Server.named(name).prefix):
                await self._new(Service(name, "")).create()

    async def resume(self) -> None:
        """Those that ran last, in this sandbox or an earlier one on its files."""
        with suppress(OSError, ValueError, TypeError, KeyError):
            await self.run([completed(each, {}) for each in json.loads(self._saved.read_bytes())])

    async def stop(self) -> None:
        await asyncio.gather(*(each.stop() for each in self.instances.values()))

    async def _start(self, instance: Instance) -> str | None:
        try:
            await instance.start()
        except (Problem, OSError) as error:
            return str(error)
        self._log.note(f"{instance.server} is ready on port {instance.port}")
        return None

    async def _open_detours(self) -> None:
        """A compose file may publish a service on another port, which the app's variables then name."""
        wanted = {lead.port: each.port for each in self.instances.values() for lead in each.service.leads if lead.port}
        for port in self._detours.keys() - wanted.keys():
            self._detours.pop(port).close()
        for port in wanted.keys() - self._detours.keys() - self._ports.services:
            with suppress(OSError):  # it is taken, as by --reach
                accept = attending(partial(_join, wanted[port]))
                self._detours[port] = await asyncio.start_server(accept, "127.0.0.1", port)


async def _join(port: int, near: Socket) -> None:
    with suppress(OSError):
        await splice(near, await Socket.dial("127.0.0.1", port))
