import store
from app import create_app


def test_the_last_scan_is_shown():
    client = create_app(store.demo(40)).test_client()
    assert client.get("/vans/3").json["parcels"] == [{"code": "P000003", "seen": "van"}]
