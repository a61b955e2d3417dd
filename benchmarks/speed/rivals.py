"""SWE-ReX and llm-sandbox on the sandbox's own image. Neither has anything to install when it starts."""

import asyncio
import logging
import time
from contextlib import ExitStack
from importlib.metadata import version

from llm_sandbox import SandboxSession
from swerex.deployment.docker import DockerDeployment
from swerex.runtime.abstract import Command

from benchmarks.speed.bench import settle
from reflexbox.images.catalog import Toolchain
from reflexbox.images.layers import Layer, recipe
from reflexbox.orchestrator.store.tables import new_id

logging.disable(logging.INFO)


class SweRex:
    title = f"SWE-ReX {version('swe-rex')}"

    def __init__(self, bench):
        install = recipe(f"pip install --quiet --root-user-action ignore swe-rex=={version('swe-rex')}")
        layer = Layer("benchmark-swerex", "SWE-ReX", bench.images.layer(Toolchain("python")), install)
        self._image = bench.images.ensure_layer(layer, bench.progress)
        self._run = bench.cleanup.enter_context(asyncio.Runner()).run
        # It publishes its port, which this network keeps to loopback.
        options = {"com.docker.network.bridge.host_binding_ipv4": "127.0.0.1"}
        self._network = bench.engine.networks.create(f"reflexbox-benchmark-{new_id()}", options=options)
        bench.cleanup.callback(self._network.remove)

    def open(self, stack):
        deployment = DockerDeployment(image=self._image, pull="never", docker_args=["--network", self._network.name])
        stack.callback(lambda: self._run(deployment.stop()))
        self._run(deployment.start())
        return lambda line: self._run(deployment.runtime.execute(Command(command=line, shell=True, check=True))).stdout


class LlmSandbox:
    title = f"llm-sandbox {version('llm-sandbox')}"

    def __init__(self, bench):
        self._options = {"client": bench.engine, "image": bench.image, "runtime_configs": {"command": "bash"}}

    def open(self, stack):
        session = stack.enter_context(SandboxSession(keep_template=True, skip_environment_setup=True, **self._options))

        def execute(line):
            output = session.execute_command(line)
            assert output.exit_code == 0, output
            return output.stdout

        return execute


def starters(bench, source):
    """By name, a side that starts a sandbox and runs `source` in it. Stopping it is not counted."""

    def starter(rival):
        def side():
            settle()
            with ExitStack() as stack:
                started = time.perf_counter()
                assert "ready" in rival.open(stack)(f'python3 -c "{source}"')
                return (time.perf_counter() - started) * 1000

        return side

    return {kind.title: starter(kind(bench)) for kind in (SweRex, LlmSandbox)}


def executors(bench):
    """By name, a job that runs `true` in a sandbox that is up."""
    opened = {kind.title: kind(bench).open(bench.cleanup) for kind in (SweRex, LlmSandbox)}
    return {name: lambda execute=execute: execute("true") for name, execute in opened.items()}
