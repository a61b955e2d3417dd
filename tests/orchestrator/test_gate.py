import io
import tarfile

import httpx2
import pytest

from reflexbox.errors import Problem


@pytest.fixture(scope="module")
def api(machine):
    machine.run("server", "start", check=True)
    return machine.api()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.example:80"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
    ],
)
def test_token_host_and_origin(api, headers, status):
    headers = {"Authorization": f"Bearer {api.token}"} | headers
    assert httpx2.get(f"{api.url}/api/v1/sessions", headers=headers, trust_env=False).status_code == status


def test_the_data_folder_is_private_and_the_server_is_on_loopback(api, machine):
    assert api.url.startswith("http://127.0.0.1:")
    assert {(machine.data / name).stat().st_mode & 0o077 for name in (".", "token", "server.json")} == {0}


def test_a_huge_body_is_refused(api):
    with pytest.raises(Problem, match="8 MiB"):
        api.post("/sessions", {"name": "x" * 9 * 2**20})


@pytest.mark.parametrize(
    ("name", "said"), [("../escape", "not a path inside"), ("/abs", "not a path inside"), (None, "tar")]
)
def test_a_bad_archive_is_refused_whole(api, name, said):
    archive = io.BytesIO(b"not an archive" * 100)
    if name:
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.addfile(tarfile.TarInfo("fine"))
            tar.addfile(tarfile.TarInfo(name))
    session = api.post("/sessions", {"runtime": "local"})["id"]
    with pytest.raises(Problem, match=said):
        api.request("PUT", f"/sessions/{session}/workspace", content=archive.getvalue())
    assert api.call(session, "list_directory").data["entries"] == []
    api.request("DELETE", f"/sessions/{session}")
