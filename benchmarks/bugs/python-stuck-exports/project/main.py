import csv
import io

from runner import run_tool

REGIONS = {"islands": 40, "north": 300, "capital": 9000}


def export(region, count):
    text = run_tool("dump.py", region, str(count))
    rows = list(csv.DictReader(io.StringIO(text)))
    return len(rows), sum(int(row["usage"]) for row in rows)


def main():
    for region, count in REGIONS.items():
        meters, usage = export(region, count)
        print(f"{region}: {meters} meters, {usage} kWh", flush=True)


if __name__ == "__main__":
    main()
