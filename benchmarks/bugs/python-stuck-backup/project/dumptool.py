import json
import sys

SIZES = {"countries": 200, "customers": 1500, "orders": 20000, "coupons": 80}


def dump(table):
    for number in range(SIZES[table]):
        row = {"id": number, "table": table, "created": f"2024-03-{number % 28 + 1:02}"}
        if number % 6 == 0:
            print(f"notice: {table} row {number}: timestamp has no zone, assuming UTC", file=sys.stderr)
        print(json.dumps(row))


if __name__ == "__main__":
    dump(sys.argv[1])
