import os

import pytest

from reflexbox.errors import Problem
from reflexbox.orchestrator.store.cache import Cache, Stock, bases

pytestmark = pytest.mark.anyio


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("REFLEXBOX_DATA_DIR", str(tmp_path))
    return tmp_path / "installs/me"


async def filler(size):
    yield bytes(size)


async def test_the_cache_drops_what_was_used_longest_ago(folder):
    cache = Cache("me", 100)
    for age, key in enumerate("ab"):
        await cache.write(key, filler(40))
        os.utime(folder / key, (age, age))
    assert cache.recall("a") == "\0" * 40
    await cache.write("c", filler(40))
    with pytest.raises(Problem, match="REFLEXBOX_INSTALL_CACHE_MB"):
        await cache.write("d", filler(101))
    assert sorted(os.listdir(folder)) == ["a", "c"]


async def test_a_layer_that_two_installs_share_counts_once(folder):
    cache = Cache("me", 10_000)
    for age, (key, layers) in enumerate({"old": {"x": 3000}, "a": {"a": 5000}, "b": {"b": 1000, "a": 5000}}.items()):
        await cache.keep(key, Stock(key=key, base=min(layers), layers=layers))
        os.utime(folder / f"{key}.stock", (age, age))
    assert bases() == {"x", "a", "b"}
    await cache.keep("c", Stock(key="c", base="c", layers={"c": 3000}))
    assert (cache.stock("old"), bases()) == (None, {"a", "b", "c"})


async def test_an_install_whose_archive_has_gone_is_not_offered(folder):
    cache = Cache("me", 10_000)
    await cache.keep("a", stock := Stock(key="a", archive=await cache.write("a.tar", filler(10))))
    assert cache.stock("a") == stock
    stock.archive.unlink()
    assert cache.stock("a") is None
