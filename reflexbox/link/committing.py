"""A branch or a pull request that the dashboard asks for. The command line makes it, as it does for a person."""

import asyncio
import json
import subprocess
import sys
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.link.orders import Orders
from reflexbox.wire.channel import Channel


async def commit(
    session: str, orders: Orders, channel: Channel, state: str, branch: str, message: str, pr: bool
) -> Any:
    """Pushing takes the user's credentials to another machine, so only their own flag allows it."""
    if pr and not orders.pull_requests:
        advice = f"Start the session with --allow-pr, or run `reflexbox apply {session} --pr`."
        raise Problem(Code.DENIED, f"Your machine opens no pull request unless you have said so there. {advice}")
    options = [f"--state={state}", f"--branch={branch}", f"--message={message}", *(["--pr"] if pr else [])]
    argv = [sys.executable, "-P", "-m", "reflexbox", "apply", session, "--yes", "--json", *options]
    done = await asyncio.to_thread(subprocess.run, argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise Problem(Code.CONFLICT, done.stderr.rpartition("reflexbox: ")[2].strip())
    return json.loads(done.stdout)
