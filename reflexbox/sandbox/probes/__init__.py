"""Probes: our code inside the app's own processes. Each folder here is loaded by one language's runtime.

A probe connects to the Unix socket named in `$REFLEXBOX_PROBE`, as often as it likes, and both ends write one JSON
object a line, of at most 1 MiB. Each has a `kind`, which picks the listener in `box.probes.listeners`; the rest is the
listener's business (for `crash`, see `sandbox/crashes`). A probe need not wait for an answer: whatever it wrote before
the app ended is handled before that end is reported.

In a command of the shell the socket is `$REFLEXBOX_COMMAND`, and a crash has the kind `failure`. Each message names its
`pid`, and the `tree` of processes that it belongs to.
"""

import os
from pathlib import Path

FOLDER = Path(__file__).parent
NODE_OPTION = f'--require "{FOLDER}/node/index.cjs"'


def first_on_path(folder: Path, env: dict[str, str]) -> dict[str, str]:
    """Our images' Python puts the folders of the second variable back, where a command has replaced the first."""
    names = ("PYTHONPATH", "REFLEXBOX_PYTHONPATH")
    return {name: os.pathsep.join(filter(None, [str(folder), env.get(name)])) for name in names}


def loading(env: dict[str, str]) -> dict[str, str]:
    """The variables that make every process of the app load its language's probe, beside what `env` asks for."""
    return {
        **first_on_path(FOLDER / "python", env),
        "NODE_OPTIONS": f"{NODE_OPTION} {env.get('NODE_OPTIONS', '')}".strip(),
        "REFLEXBOX_NODE_OPTIONS": NODE_OPTION,  # which our images' Node puts back likewise
        # Rust needs no probe. A stack for each panic is free, but one for each `anyhow` error is not.
        "RUST_BACKTRACE": env.get("RUST_BACKTRACE", "1"),
        "RUST_LIB_BACKTRACE": env.get("RUST_LIB_BACKTRACE", env.get("RUST_BACKTRACE", "0")),
    }
