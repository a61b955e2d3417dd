"""The adapter is a thread of each Node process, which the probe starts when it finds the port."""

from dataclasses import replace

from reflexbox.sandbox.debug.adapter import Adapter, Setup


def adapter(setup: Setup) -> Adapter:
    app = replace(setup.program, env=setup.program.env | {"REFLEXBOX_DEBUG_PORT": str(setup.port)})
    return Adapter(
        "node",
        app,
        None,
        "accept",
        "attach",
        {},
        exception_filters=["uncaught"],
        reports_results=True,
        has_closures=True,
    )
