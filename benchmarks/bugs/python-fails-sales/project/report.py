from pathlib import Path

from loading import in_month, load_orders

ORDERS = Path(__file__).with_name("orders.csv")
RATES = {"EU": 0.05, "NA": 0.04, "APAC": 0.06}


def net_by_region(orders):
    paid = orders[orders["status"] == "paid"]
    return (paid["amount"] - paid["discount"]).groupby(paid["region"]).sum().to_dict()


def monthly_report(month):
    net = net_by_region(in_month(load_orders(ORDERS), month))
    return {
        "net": sum(net.values()),
        "commission": {region: round(net.get(region, 0) * rate, 2) for region, rate in RATES.items()},
    }


if __name__ == "__main__":
    print(monthly_report("2024-05"))
