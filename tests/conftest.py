import os
import signal

import pytest

from tests.support.cluster import running_cluster
from tests.support.machine import Machine, free_port
from tests.support.needs import need


def pytest_configure():
    """A shell's background job inherits signals that are ignored, and would pass that on to what the tests signal."""
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)  # a handler is not inherited


def pytest_collection_modifyitems(items):
    """The longest files start first, so that none is left running alone at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("stack", "crashes", "debug", "reviews"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI, only what the README lists as unverified may skip."""
    report = yield
    if report.skipped and os.environ.get("CI") and "netcoredbg is not in the image" not in str(report.longrepr):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session", autouse=True)
def nothing_of_the_users(tmp_path_factory):
    """Code that runs inside the test process sees no real key, server or data folder either."""
    image_settings = ("CA_BUNDLE", "BASE_IMAGE", "CONDA_CHANNEL", "DEBIAN_MIRROR")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("ANTHROPIC_", "CLAUDE_", "REFLEXBOX_")) and not name.endswith(image_settings):
                patch.delenv(name)
        patch.setenv("ANTHROPIC_API_KEY", "test-key")
        patch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{free_port()}")
        patch.setenv("REFLEXBOX_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    """One machine and server for every test that leaves both as it found them."""
    shared = Machine(tmp_path_factory.mktemp("machine"), REFLEXBOX_SHARED_LOCAL_RUNTIME="true")  # some add a user
    yield shared
    shared.close()


@pytest.fixture
def new_machine(tmp_path_factory):
    """Makes machines with their own settings: `new_machine(REFLEXBOX_MEMORY_MB="128")`."""
    made = []

    def make(**env):
        made.append(Machine(tmp_path_factory.mktemp("machine"), **env))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """For tests that are marked `cluster`, which only `make test-kubernetes` runs."""
    with running_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def starting(machine):
    """`start(files, "--write", "app.py")` gives a session in Docker that is removed after the test."""
    need("docker")
    started = []

    def run(files, *args):
        started.append(machine.start(files, *args))
        return started[-1]

    yield run
    for session in started:
        session.remove()


start = pytest.fixture(starting, name="start")
start_shared = pytest.fixture(starting, name="start_shared", scope="module")
"""For sessions that a module's tests share."""


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"
