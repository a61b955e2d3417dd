from loading import load_orders
from report import ORDERS, monthly_report


def test_repeated_orders_count_once():
    assert len(load_orders(ORDERS)) == 8


def test_europe_commission():
    assert monthly_report("2024-05")["commission"]["EU"] == 90


def test_june_total():
    assert monthly_report("2024-06")["net"] == 1050


def test_may_total():
    assert monthly_report("2024-05")["net"] == 5000


def test_month_without_orders():
    assert monthly_report("2023-01")["net"] == 0
