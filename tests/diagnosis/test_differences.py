"""Two long values that a test found unequal are cut down to where they differ."""

import collections
import dataclasses
import decimal
from unittest.mock import ANY

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexbox.sandbox.probes.python.differences import Comparison, as_locals

PADDING = {"note": "n" * 70}


@dataclasses.dataclass
class Line:
    sku: str
    cents: int
    seen: float = dataclasses.field(default=0, compare=False)


class Order(pydantic.BaseModel):
    id: int
    tags: set[str]


class Loud:
    __hash__ = None

    def __eq__(self, other):
        raise SystemExit


def apart(left, right):
    return [each["value"] for each in as_locals(PADDING | {"v": left}, PADDING | {"v": right})]


@pytest.mark.parametrize(
    ("left", "right", "shown"),
    [
        ([*range(50), 1], [*range(50), 2], ["[…, 50: 1]", "[…, 50: 2]"]),
        ([*range(20), "extra", *range(20)], [*range(20), *range(20)], ["[…, 20: 'extra']", "[…]"]),
        ({"a": 1, "b": None}, {"a": 1}, ["{…, 'b': None}", "{…}"]),
        (collections.OrderedDict(a=1), {"a": "1"}, ["{…, 'a': 1}", "{…, 'a': '1'}"]),
        ([1], (1,), ["[1]", "(1,)"]),
        (Line("tea", 1, 0.1), Line("tea", 2, 0.2), ["Line(…, cents=1)", "Line(…, cents=2)"]),
        (Order(id=1, tags={"a", "b"}), Order(id=1, tags={"a"}), ["Order(…, tags={…, 'b'})", "Order(…, tags={…})"]),
        (decimal.Decimal("0.1"), 0.1, ["Decimal('0.1')", "0.1"]),
        ([ANY, 1.0, Loud(), 3], [5, 1, Loud(), 4], ["[…, 3: 3]", "[…, 3: 4]"]),
        ("x" * 300 + "a", "x" * 300, [f"…(285 alike)'{'x' * 15}a'", f"…(285 alike)'{'x' * 15}'"]),
    ],
)
def test_only_what_differs_is_shown(left, right, shown):
    assert apart(left, right) == [f"{{…, 'v': {each}}}" for each in shown]


def test_short_values_and_those_past_the_limits_have_nothing_added():
    ring, other = [], []
    ring += [ring, ring]
    other += [other, other]
    assert as_locals({"a": 1}, {"a": 2}) == apart(ring, other) == apart([0] * 10**6, [1] * 10**6) == []


DATA = st.recursive(
    st.none() | st.integers(0, 2) | st.text("ab", max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=1), inner),
    max_leaves=8,
)


@given(DATA, DATA)
def test_plain_data_differs_just_when_python_says_so(left, right):
    assert bool(Comparison().apart(left, right, 0)) == (left != right)


TESTS = """
    import unittest
    def cart(cents, token):
        return {"items": [{"sku": f"item-{n}", "cents": cents if n == 27 else 5} for n in range(40)], "token": token}
    def test_plain():
        assert cart(10, "4f9c2e7a") == cart(11, "9b1d3f5c")
    def test_other():
        try:
            assert cart(10, "") == cart(11, "")
        except AssertionError:
            cents = 3
            assert cents < 2
    class Cart(unittest.TestCase):
        def test_case(self):
            self.assertEqual(cart(10, "4f9c2e7a"), cart(11, "9b1d3f5c"))
"""


@pytest.fixture(scope="module")
def shop(start_shared):
    files = {"requirements.txt": "pytest", "test_cart.py": TESTS, "idle.py": "import time; time.sleep(3600)"}
    return start_shared(files, "--shell", "idle.py")


@pytest.mark.parametrize("command", ["pytest -k plain", "pytest -k case", "python -m unittest"])
def test_a_failed_test_comes_back_with_them_masked(shop, command):
    for reply in shop.text("exec_shell", command=command), shop.text("diagnose", symptom="fails", command=command):
        assert "left, where they differ = {…, 'items': […, 27: {…, 'cents': 10}], 'token': <masked>}" in reply
        assert "right, where they differ = {…, 'items': […, 27: {…, 'cents': 11}], 'token': <masked>}" in reply


def test_an_earlier_assertion_lends_nothing_to_the_one_that_failed(shop):
    reply = shop.text("exec_shell", command="pytest -k other")
    assert "cents = 3" in reply and "where they differ" not in reply
