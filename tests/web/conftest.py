import pytest

from tests.support.browser import Dashboard, chromium
from tests.support.git_host import GitHost
from tests.support.machine import Machine
from tests.support.model import ScriptedModel


@pytest.fixture(scope="session")
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(scope="session")
def git_host():
    with GitHost() as serving:
        yield serving


@pytest.fixture(scope="session")
def host(tmp_path_factory, model, git_host):
    """A server with the scripted model, and limits that are quick to reach."""
    limits = {"REFLEXBOX_MAX_PROJECT_MB": "2", "REFLEXBOX_MAX_PROJECT_FILES": "50"}
    machine = Machine(tmp_path_factory.mktemp("web"), **model.env, **limits, REFLEXBOX_INSTALL_HOSTS=git_host.address)
    machine.run("server", "start", check=True)
    yield machine
    machine.close()


@pytest.fixture
def api(host):
    """A client. Every session is removed after the test."""
    client = host.api()
    yield client
    for session in client.get("/sessions"):
        client.request("DELETE", f"/sessions/{session['id']}")


@pytest.fixture(scope="module")
def browser():
    """Playwright holds this thread's event loop while it runs, so it must end before other tests begin."""
    with chromium() as running:
        yield running


@pytest.fixture
def dashboard(browser, api):
    opened = Dashboard(browser, api)
    yield opened
    opened.close()


@pytest.fixture
def launch(host, api):
    """`launch(files, "--shell")` runs `app.py` as a plain process, which starts sooner than a container."""
    return lambda files, *flags: host.start(files, "--runtime", "local", *flags, "app.py")
