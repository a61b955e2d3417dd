import pytest
from app import create_app


@pytest.fixture
def client():
    return create_app().test_client()


def invite(client, name, count):
    url = f"/workspaces/{name}/members"
    return [client.post(url, json={"email": f"user{n}@example.org"}).status_code for n in range(count)]


def test_team_has_sso(client):
    assert client.put("/workspaces/acme", json={"plan": "team"}).json["features"]["sso"]


def test_charity_allowance(client):
    client.put("/workspaces/shelter", json={"plan": "free", "overrides": {"limits": {"seats": 10}}})
    assert invite(client, "shelter", 5) == [201] * 5


def test_same_person_counts_once(client):
    client.put("/workspaces/solo", json={"plan": "free"})
    invite(client, "solo", 1)
    assert client.post("/workspaces/solo/members", json={"email": "USER0@example.org"}).json["members"] == 1


def test_seat_limit(client):
    client.put("/workspaces/garage", json={"plan": "free"})
    assert invite(client, "garage", 4) == [201, 201, 201, 402]
