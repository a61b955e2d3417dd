from cli import stocktake, totals
from click.testing import CliRunner


def test_shelves_are_added_up():
    assert totals([{"sku": "a1", "count": "2"}, {"sku": "A1", "count": "3"}]) == {"A1": 5}


def test_low_stock_is_marked():
    result = CliRunner().invoke(stocktake, ["counts/shop.csv"])
    assert result.output.splitlines() == ["MUG-2 3 reorder", "TEA-1 19"]
