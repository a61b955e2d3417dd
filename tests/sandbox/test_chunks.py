import os
import shutil

import pytest

from reflexbox.files.trees import PLAIN, Content
from reflexbox.sandbox.dependencies.installed import Installed
from reflexbox.sandbox.services.chunks import CHUNK
from reflexbox.sandbox.services.data import Data
from reflexbox.sandbox.workspace import Workspace


def data_in(folder):
    workspace = Workspace(folder / "workspace")
    return Data(folder / "data", workspace, Installed(folder / "deps", workspace), {})


def restore(data, chunks):
    wanted = {name: content.fingerprint for name, content in chunks.items()}
    lacking = data.make_way(wanted, [], ())
    data.write(((name, chunks[name]) for name in lacking), wanted)
    return lacking


def saved(data):
    tree = {}
    contents = {content.fingerprint: content for _, content in data.read(data.stamps([]), set(), tree, 2**30)}
    return {name: contents[fingerprint] for name, fingerprint in tree.items()}


def test_plain_chunks_of_an_earlier_release_come_back_and_are_then_saved_compressed(tmp_path):
    first, last = b"row " * (CHUNK // 4), os.urandom(100)
    plain = {"services/db#": b"", "services/db/empty#": b"", "services/db/table#0": first, "services/db/table#1": last}
    restore(old := data_in(tmp_path / "old"), {name: Content(PLAIN, data) for name, data in plain.items()})
    chunks = saved(old)
    assert sum(len(content.data) for content in chunks.values()) < 1000

    restore(new := data_in(tmp_path / "new"), chunks)
    table = tmp_path / "new/data/db/table"
    assert (table.read_bytes(), table.with_name("empty").is_dir()) == (first + last, True)
    assert restore(new, chunks) == []
    table.write_bytes(b"other" * CHUNK)
    restore(new, chunks)
    assert table.read_bytes() == first + last


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "data/db/table").parent.mkdir(parents=True)
    path.write_bytes(os.urandom(4 * CHUNK + 7))
    return path


def stage(data, chunks):
    missing = data.missing({name: content.fingerprint for name, content in chunks.items()})
    data.stage(((name, chunks[name]) for name in missing), missing)
    return len(missing)


@pytest.mark.parametrize(
    ("lose", "staged"),
    [
        (lambda table: table.unlink(), 5),
        (lambda table: shutil.rmtree(table.parent), 5),
        (lambda table: table.write_bytes(b""), 4),
        (lambda table: table.rename(table.with_name("rewritten")), 0),
    ],
    ids=["deleted", "with-its-folder", "emptied", "no-room"],
)
def test_staged_chunks_are_no_data_until_they_are_moved_in_and_are_not_written_twice(tmp_path, table, lose, staged):
    rows, chunks = table.read_bytes(), saved(data := data_in(tmp_path))
    lose(table)
    without = saved(data)
    assert (stage(data, chunks), saved(data)) == (staged, without)
    assert sum(not name.endswith("#") for name in restore(data, chunks)) == 5 - staged
    assert (table.read_bytes(), saved(data)) == (rows, chunks)
    assert not (tmp_path / "data.staged").exists()


@pytest.mark.parametrize("meanwhile", [lambda path: path.write_bytes(bytes(9 * CHUNK)), lambda path: path.mkdir()])
def test_what_takes_the_place_of_a_staged_file_is_replaced(tmp_path, table, meanwhile):
    rows, chunks = table.read_bytes(), saved(data := data_in(tmp_path))
    table.unlink()
    stage(data, chunks)
    meanwhile(table)
    restore(data, chunks)
    assert table.read_bytes() == rows


def test_chunks_that_were_staged_for_another_state_or_before_a_restart_are_dropped(tmp_path, table):
    first = saved(data := data_in(tmp_path))
    table.write_bytes(b"short")
    second = saved(data)
    table.unlink()
    stage(data, first)
    restore(data, second)
    assert table.read_bytes() == b"short"
    table.unlink()
    assert stage(data, first)
    data_in(tmp_path)
    assert not (tmp_path / "data.staged").exists()
