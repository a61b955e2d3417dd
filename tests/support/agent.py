"""Asking the agent over the API, and the real Redis and RQ workers that it can run on."""

import io
import tarfile

from reflexbox.models.runs import RunState

APP = "print('hello from the app')\n"


class Chat:
    """A fresh session with one small file, and ways to talk to its agent."""

    def __init__(self, client, grants=("write", "shell"), app=APP, runtime="local"):
        self.client = client
        wanted = {"runtime": runtime, "grants": grants, "launch": {"entry": "app.py"}}
        self.id = client.post("/sessions", wanted)["id"]
        self.path = f"/sessions/{self.id}"
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            member = tarfile.TarInfo("app.py")
            member.size = len(app)
            tar.addfile(member, io.BytesIO(app.encode()))
        client.request("PUT", f"{self.path}/workspace", content=archive.getvalue())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.request("DELETE", self.path)

    def call(self, tool, **arguments):
        return self.client.call(self.id, tool, **arguments)

    def start(self, message, **more):
        return self.client.post(f"{self.path}/runs", {"message": message, **more})

    def events(self, run):
        """The run's events as (kind, data), from its first to the one that ends it."""
        for event in self.client.stream("/events", session=self.id, after=run["first_event"]):
            kind, data = event["kind"], event["data"]
            if run["id"] in (data.get("id"), data.get("run_id")):
                yield kind, data
                if kind == "run" and RunState(data["state"]).ended:
                    return

    def until(self, run, wanted, **fields):
        return next(data for kind, data in self.events(run) if kind == wanted and fields.items() <= data.items())

    def wait(self, run):
        return list(self.events(run))[-1][1]

    def ask(self, message, **more):
        return self.wait(self.start(message, **more))

    def cancel(self, run):
        return self.wait(self.client.post(f"/runs/{run['id']}/cancel"))

    def items(self, run):
        exchanges = self.client.get(f"/conversations/{run['conversation_id']}")["exchanges"]
        return next(exchange["items"] for exchange in exchanges if exchange["run"]["id"] == run["id"])
