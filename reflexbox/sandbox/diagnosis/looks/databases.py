"""The locks that are waited for in the session's databases, and in SQLite."""

import csv
import io
import re

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis.project import Project, where
from reflexbox.sandbox.diagnosis.sight import Json, Sight
from reflexbox.sandbox.services.manager import Services

SECONDS = 5
SQLITE = "SQLite's lock"
STATEMENT = re.compile(r"\.(execute\w*|commit)\(")


async def look(services: Services, sight: Sight) -> None:
    for each in list(services.instances.values()):
        if "locks" in each.server.entry:
            try:
                rows = csv.reader(io.StringIO((await each.run("locks", SECONDS)).text()))
                sight.locks += [dict(zip(("waiting", "last", "state"), row, strict=False)) for row in rows]
            except Problem as problem:
                sight.unseen.append(f"Locks in {problem.message}")


def is_at_a_statement(waiter: Json, project: Project) -> bool:
    return any(STATEMENT.search(project.text(where(frame))) for frame in waiter["frames"][:1])
