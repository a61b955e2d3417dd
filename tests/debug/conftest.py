import pytest

from tests.support.needs import need


@pytest.fixture(scope="module")
def start_shared(machine):
    """Like `start`, for sessions that a module's tests share."""
    need("docker")
    started = []

    def run(files, *args):
        started.append(machine.start(files, *args))
        return started[-1]

    yield run
    for session in started:
        session.remove()
