import os

from reflexbox.files.trees import PLAIN, Content
from reflexbox.sandbox.dependencies.installed import Installed
from reflexbox.sandbox.services.data import CHUNK, Data
from reflexbox.sandbox.workspace import Workspace


def data_in(folder):
    workspace = Workspace(folder / "workspace")
    return Data(folder / "data", workspace, Installed(folder / "deps", workspace))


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
