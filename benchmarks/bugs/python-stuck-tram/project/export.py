import csv
import sys
from collections import Counter

from app import load
from paging import walk


def mileage(store):
    totals = Counter()
    for trip in walk(store):
        totals[trip["tram"]] += trip["km"]
    return totals


if __name__ == "__main__":
    writer = csv.writer(sys.stdout)
    writer.writerow(["tram", "km"])
    writer.writerows(sorted(mileage(load()).items()))
