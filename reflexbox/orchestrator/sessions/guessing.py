"""The toolchain that a session starts on, before its files have arrived. The plan decides once they have.

A right guess saves a move to another container, and finds a spare that fits.
"""

import json
from contextlib import suppress

from reflexbox.errors import Problem
from reflexbox.files.languages import language_of_file
from reflexbox.images.catalog import Toolchain
from reflexbox.orchestrator.policy import terms
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.store.cache import Cache
from reflexbox.orchestrator.store.tables import SessionRow

PASSING = {"additions": None, "revision": None}
"""What differs between two launches that ask for the same."""


def guess(policy: PolicySettings, row: SessionRow, *, admin: bool) -> None:
    """What the project last ran on with such a launch, or else what the entry's suffix says."""
    row.language, row.version = language_of_file(row.launch["entry"] or "") or "base", None
    with suppress(Problem, ValueError):  # the policy may have changed since
        row.language, row.version, additions = json.loads(Cache(row.owner_id).recall(_key(row)) or "")
        held = Toolchain(additions=tuple(additions))
        if not admin:
            terms.check(policy, packages=held.packages, services=map(str, held.services))
        row.launch = row.launch | {"additions": additions}


async def remember(cache: Cache, row: SessionRow) -> None:
    """The note outlives the session."""
    note = json.dumps([row.language, row.version, row.launch.get("additions", [])])
    if row.project and not row.forked_from and cache.recall(_key(row)) != note:
        with suppress(OSError):  # a start does not depend on it
            await cache.remember(_key(row), note)


def _key(row: SessionRow) -> str:
    return Cache.key("toolchain", row.runtime, row.project, row.launch | PASSING)
