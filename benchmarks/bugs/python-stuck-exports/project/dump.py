import csv
import sys


def readings(region, count):
    for number in range(count):
        yield f"{region}-{number:06}", "standard", number * 37 % 900


if __name__ == "__main__":
    writer = csv.writer(sys.stdout)
    writer.writerow(["meter", "tariff", "usage"])
    writer.writerows(readings(sys.argv[1], int(sys.argv[2])))
