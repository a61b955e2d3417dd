import pytest
from shop.cart import total


@pytest.mark.parametrize(("country", "expected"), [("de", 1400), ("fr", 1600), ("us", 2800)])
def test_light(country, expected):
    assert total([(1000, 500)], country) == expected


def test_heavy_abroad():
    items = [(1000, 1500), (500, 1500)]
    assert total(items, "us") == 3500
