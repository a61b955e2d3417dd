import pytest

from tests.support.fixing import SHOP
from tests.support.forges import committed
from tests.support.machine import Machine
from tests.support.model import ScriptedModel


@pytest.fixture(scope="module")
def model():
    with ScriptedModel([]) as scripted:
        yield scripted


@pytest.fixture(scope="module")
def laptop(model, tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("machine"), REFLEXBOX_RUNTIME="local", **model.env)
    yield machine
    machine.close()


@pytest.fixture
def shop(laptop):
    return committed(laptop.project(SHOP))
