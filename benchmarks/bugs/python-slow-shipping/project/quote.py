import random
from collections import defaultdict

from carriers import Parcel, contract_for
from ratecards import price


def todays_parcels():
    rng = random.Random(7)
    return [
        Parcel(f"P{n:05}", rng.choice(["dhl", "ups", "gls"]), rng.randrange(200), rng.uniform(0.1, 29), n % 5 == 0)
        for n in range(280)
    ]


def main():
    totals = defaultdict(int)
    for parcel in todays_parcels():
        totals[parcel.carrier] += price(contract_for(parcel), parcel)
    for carrier, cents in sorted(totals.items()):
        print(f"{carrier}: {cents / 100:.2f}")


if __name__ == "__main__":
    main()
