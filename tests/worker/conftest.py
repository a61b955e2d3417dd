import pytest

from tests.support.agent import Chat
from tests.support.machine import Machine
from tests.support.model import ScriptedModel


@pytest.fixture(scope="session")
def shared_model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def model(shared_model):
    """Fails any test in which the product sent a request that the API would refuse."""
    shared_model.play([])
    yield shared_model
    assert shared_model.rejections == []


@pytest.fixture(scope="session")
def laptop(shared_model, tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("laptop"), **shared_model.env)
    machine.run("server", "start", check=True)
    yield machine
    machine.close()


@pytest.fixture
def chat(laptop):
    with Chat(laptop.api()) as chat:
        yield chat


@pytest.fixture
def serve(new_machine, model):
    """Starts a server with its own settings."""

    def start(**env):
        machine = new_machine(**model.env | env)
        machine.run("server", "start", check=True)
        return machine

    return start
