from parlour import load
from payments import statement
from pricing import bonus

HEADER = "cow,litres,fat,status\n"


def test_fat_bands():
    assert [bonus(fat) for fat in (3.2, 3.7, 4.1, 4.6)] == [-4, 0, 3, 6]


def test_monday():
    result = statement(load(HEADER + "bella,30,4.0,ok\ndaisy,20,4.5,OK\n"))
    assert result == {"litres": 50, "pence": 2010, "best": "Bella"}


def test_tuesday():
    result = statement(load(HEADER + "bella,30,4.0,ok\ndaisy,20,4.5,ok\nmabel,25,3.7,treated\n"))
    assert result["pence"] == 2010


def test_wednesday():
    result = statement(load(HEADER + "mabel,25,3.7,treated\nbella,30,4.0,ok\ndaisy,20,4.5,ok\n"))
    assert result["litres"] == 50
    assert result["pence"] == 2010
