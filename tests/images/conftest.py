import uuid
from contextlib import suppress

import pytest
from docker.errors import NotFound

from reflexbox.images.builder import Images
from reflexbox.images.engine import connect
from reflexbox.images.layers import Layer, recipe
from reflexbox.images.settings import ImageSettings
from tests.support.needs import need


@pytest.fixture(scope="module")
def engine():
    need("docker")
    client = connect()
    yield client
    client.close()


@pytest.fixture(scope="module")
def images(engine):
    return Images(engine, ImageSettings.load())


@pytest.fixture
def new_layer(engine):
    """Makes a layer that no engine has yet, straight on Debian so that it builds in a moment."""
    made = []

    def make(script, parent=None, **options):
        title = f"test-{uuid.uuid4()}"
        files = recipe(script, TITLE=title)
        made.append(Layer("test", title, parent or ImageSettings.load().base_image, files, **options))
        return made[-1]

    yield make
    for layer in reversed(made):
        with suppress(NotFound):
            engine.images.remove(layer.tag)
