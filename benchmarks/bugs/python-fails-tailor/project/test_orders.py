import pytest
from orders import draft, price


def test_shirt():
    assert price(draft("shirt")) == 130


def test_lined_jacket():
    assert price(draft("jacket", extras=["lining"])) == 275


def test_linen_shirt():
    assert price(draft("shirt", cloth="linen")) == 160


def test_unknown_garment():
    with pytest.raises(ValueError):
        draft("cape")


def test_jacket():
    assert price(draft("jacket")) == 230
