"""A session's first files. The server keeps a large project's, so its next sessions send only what has changed."""

import hashlib
import json
import os
import secrets
import time
from contextlib import suppress
from itertools import chain
from typing import Any

from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.files.folder import SETTLED_SECONDS, stamp_of
from reflexbox.link.project import Project
from reflexbox.local_server import private_file

LARGE = 2000
MOST_CHANGED = 0.05
"""Past this share of its files, a project is sent whole again."""


class Upload:
    def __init__(self, project: Project) -> None:
        self._project, self._settled = project, time.time() - SETTLED_SECONDS
        self.files = project.files()

    def send(self, client: Client, session: str, **params: Any) -> None:
        route = f"/sessions/{session}/workspace"
        if len(self.files) < LARGE:
            client.request("PUT", route, params=params, content=self._project.folder.pack(self.files))
            return
        place = os.fsencode(f"{client.url} {self._project.root}")
        note = private_file(f"uploads/{hashlib.sha256(place).hexdigest()}.json")
        stamps = {name: hash(stamp_of(facts)) for name, facts in self.files.items()}
        upload, sent = "", {}
        with suppress(ValueError):
            upload, sent = json.loads(note.read_bytes())
        changed, deleted = [name for name in stamps if stamps[name] != sent.get(name)], [*sent.keys() - stamps.keys()]
        if len(changed) + len(deleted) <= len(stamps) * MOST_CHANGED:
            try:
                content = chain([json.dumps(deleted).encode() + b"\n"], self._project.folder.pack(changed))
                client.request("PUT", f"{route}/over/{upload}", params=params, content=content)
                return
            except Problem as problem:
                if problem.code != Code.NOT_FOUND:
                    raise
        params["keep_as"] = upload = secrets.token_hex(16)
        client.request("PUT", route, params=params, content=self._project.folder.pack(self.files))
        young = {name: None for name, facts in self.files.items() if facts.st_ctime > self._settled}
        note.write_text(json.dumps([upload, stamps | young]))
