from concerts import plan
from hire import quote


def test_house_choir_fills_three_rows():
    assert plan("Evensong").rows() == 3


def test_touring_venue():
    assert plan("Tour", venue="Town Hall").venue == "Town Hall"


def test_requiem_adds_lower_voices():
    assert plan("Requiem", voices={"tenor": 14, "bass": 16}).singers() == 52


def test_home_venue_is_the_default():
    assert plan("Matins").venue == "St Anne's"


def test_hire_for_carol_service():
    assert quote(plan("Carols"), scores=2) == 12000
