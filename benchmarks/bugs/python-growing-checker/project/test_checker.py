from checker import Checker
from readings import Reading


def test_within_the_limits():
    assert Checker((2, 8)).accept(Reading(1, "fridge-1", 4.0))


def test_too_warm():
    checker = Checker((2, 8))
    assert not checker.accept(Reading(1, "fridge-1", 9.5))
    assert checker.latest(1) == ["fridge-1 is too warm: 9.5"]
