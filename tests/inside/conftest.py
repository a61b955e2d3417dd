import pytest

from tests.support.machine import Machine
from tests.support.model import ScriptedModel


@pytest.fixture(scope="package")
def model():
    with ScriptedModel() as scripted:
        yield scripted
    assert scripted.rejections == []


@pytest.fixture(scope="package")
def laptop(model, tmp_path_factory):
    """Its one slot for apps is taken by any chat."""
    machine = Machine(tmp_path_factory.mktemp("laptop"), **model.env, REFLEXBOX_APP_SLOTS="1")
    machine.run("server", "start", check=True)
    yield machine
    machine.close()
