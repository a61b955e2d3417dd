import httpx
from app import app
from transport import get_json


def test_a_team():
    people = app.test_client().get("/teams/platform").json["people"]
    assert people[0] == {"user": "u1", "avatar": "/media/u1.png"}


def test_an_outage_is_ridden_out():
    answers = iter([httpx.Response(503), httpx.Response(200, json=[1])])
    client = httpx.Client(base_url="http://directory.test", transport=httpx.MockTransport(lambda _: next(answers)))
    assert get_json(client, "/") == [1]
