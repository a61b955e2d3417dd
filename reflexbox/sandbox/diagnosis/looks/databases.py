"""The locks that are waited for in the session's databases."""

import csv
import io

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis.sight import Sight
from reflexbox.sandbox.services.manager import Services

SECONDS = 5


async def look(services: Services, sight: Sight) -> None:
    for each in list(services.instances.values()):
        if "locks" in each.server.entry:
            try:
                rows = csv.reader(io.StringIO((await each.run("locks", SECONDS)).text()))
                sight.locks += [dict(zip(("waiting", "last", "state"), row, strict=False)) for row in rows]
            except Problem as problem:
                sight.unseen.append(f"Locks in {problem.message}")
