import socket
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from reflexbox.errors import Code, Problem
from reflexbox.images import debian, inventory
from reflexbox.images.builder import Images
from reflexbox.images.catalog import Toolchain
from reflexbox.images.settings import ImageSettings


def output(engine, image, script):
    return engine.containers.run(image, ["bash", "-c", script], network_mode="none", remove=True).decode()


def test_builders_that_ask_at_once_build_once(engine, new_layer):
    layer, lines = new_layer("echo made >/made"), []
    builders = [Images(engine, ImageSettings.load()) for _ in range(4)]
    with ThreadPoolExecutor(len(builders)) as pool:
        tags = set(pool.map(lambda builder: builder.ensure_layer(layer, lines.append), builders))
    assert tags == {layer.tag}
    assert sum(line.startswith("Built") for line in lines) == 1
    assert output(engine, layer.tag, "cat /made") == "made\n"


def test_a_failed_build_says_why_and_leaves_nothing(engine, images, new_layer):
    layer = new_layer("seq 100; ls /no/such/folder")
    with pytest.raises(Problem, match=r"exit code 2:(.|\n)*/no/such/folder") as failure:
        images.ensure_layer(layer, print)
    assert len(failure.value.message.splitlines()) < 12
    assert not debian.exists(engine, layer.tag)
    assert not engine.api.containers(all=True, filters={"label": f"reflexbox.layer={layer.title}"})


def test_the_ca_bundle_serves_the_build_and_is_in_no_image(engine, new_layer, tmp_path):
    bundle, mark = tmp_path / "ca.pem", uuid.uuid4().hex
    bundle.write_text(mark)
    trusting = Images(engine, ImageSettings.load(ca_bundle=bundle))
    tag = trusting.ensure_layer(new_layer('wc -c <"$SSL_CERT_FILE" >/seen'), print)

    assert output(engine, tag, "cat /seen") == f"{len(mark)}\n"
    saved = b"".join(engine.images.get(tag).save())
    assert mark.encode() not in saved
    assert b"SSL_CERT_FILE=" not in saved
    assert trusting.layer(Toolchain()).tag == Images(engine, ImageSettings.load()).layer(Toolchain()).tag


def test_a_missing_ca_bundle_is_named(engine, new_layer, tmp_path):
    images = Images(engine, ImageSettings.load(ca_bundle=tmp_path / "gone.pem"))
    with pytest.raises(Problem, match=r"Cannot read the CA bundle .*gone\.pem"):
        images.ensure_layer(new_layer("true"), print)


def test_a_layer_of_one_folder_keeps_what_lies_below(engine, images, new_layer):
    below = new_layer("mkdir -p /opt/a/b; echo below >/opt/a/kept", env={"COLOUR": "teal"})
    top = new_layer(f"echo top >/opt/a/b/{'é' * 120}", below, only_folder="/opt/a/b")
    tag = images.ensure_layer(top, print)
    said = output(engine, tag, "cat /opt/a/kept /opt/a/b/*; echo $COLOUR; id -u")
    assert said.split() == ["below", "top", "teal", "1000"]


def test_a_base_that_cannot_be_pulled_is_named(engine):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        name = f"127.0.0.1:{closed.getsockname()[1]}/debian:13"
        with pytest.raises(Problem, match=f"Cannot pull {name}.*REFLEXBOX_BASE_IMAGE"):
            Images(engine, ImageSettings.load(base_image=name)).ensure(Toolchain(), print)


def test_a_version_that_does_not_exist_gets_the_nearest(images):
    with pytest.raises(Problem, match=r"no python 3\.12\.99\. The nearest: 3\.12\.\d+ and 3\.13\.\d+") as no:
        images.ensure(Toolchain("python", "3.12.99"), print)
    assert no.value.code is Code.NOT_FOUND


def test_only_what_no_recipe_makes_is_stale(engine, images, new_layer):
    current = images.ensure(Toolchain("python"), print)
    old = images.ensure_layer(new_layer("true"), print)
    stale = inventory.stale(engine, images)
    assert old in stale
    assert not {current, images.layer(Toolchain("python")).parent.tag} & set(stale)

    user = engine.containers.create(old)
    assert not inventory.remove(engine, old)
    user.remove()
    assert inventory.remove(engine, old)
    assert not debian.exists(engine, old)
