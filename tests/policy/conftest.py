import itertools

import pytest

from reflexbox.client import Client
from tests.support.machine import Machine
from tests.support.model import ScriptedModel

SETTINGS = {
    "RUNTIME": "local",
    "SHARED_LOCAL_RUNTIME": "true",
    "MEMBER_GRANTS": "write,shell",
    "MEMBER_IMAGES": "acme/*",
    "MEMBER_HOSTS": "*.example.com, api.example.org:443",
    "MEMBER_REACH": "false",
    "MEMBER_SESSIONS": "3",
    "MEMORY_MB": "100",
    "MEMBER_MEMORY_MB": "200",
    "HOST_MEMORY_MB": "300",
    "QUEUE_SECONDS": "3",
    "DAILY_USD": "0.5",
    "METRICS_TOKEN": "for-the-scraper",
    "LOG_FORMAT": "json",
    "LOG_LEVEL": "info",
}


@pytest.fixture(scope="package")
def scripted():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def model(scripted):
    scripted.play([])
    yield scripted
    assert scripted.rejections == []


@pytest.fixture(scope="package")
def team(scripted, tmp_path_factory):
    """A server with a strict policy."""
    env = {f"REFLEXBOX_{name}": value for name, value in SETTINGS.items()}
    machine = Machine(tmp_path_factory.mktemp("team"), **scripted.env, **env)
    machine.run("server", "start", check=True)
    yield machine
    machine.close()


@pytest.fixture
def admin(team):
    client = team.api()
    yield client
    for session in client.get("/sessions"):
        client.request("DELETE", f"/sessions/{session['id']}")


_numbers = itertools.count(1)


@pytest.fixture
def member(admin):
    """A new one for each test, with quotas of their own."""
    name = f"member{next(_numbers)}"
    client = Client(admin.url, admin.post("/users", {"name": name})["token"])
    client.name = name
    return client
