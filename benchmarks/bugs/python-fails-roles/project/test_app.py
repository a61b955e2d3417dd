import pytest
from app import create_app


@pytest.fixture
def client():
    return create_app().test_client()


def test_a_stranger_is_refused(client):
    assert client.get("/pages/home").status_code == 401


def test_a_reader_reads(client):
    assert client.get("/pages/home", headers={"X-User": "u3"}).json["text"] == "Welcome"


def test_an_owner_edits(client):
    assert client.put("/pages/notes", json={"text": "Done"}, headers={"X-User": "u2"}).status_code == 200


def test_an_admin_deletes(client):
    assert client.delete("/pages/notes", headers={"X-User": "u1"}).status_code == 204


def test_a_reader_cannot_delete(client):
    assert client.delete("/pages/rota", headers={"X-User": "u3"}).status_code == 403
