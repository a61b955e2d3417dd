import itertools
import time

from collector import Collector
from headend import HeadEnd


def main():
    collector = Collector([HeadEnd("east", online=True), HeadEnd("west", online=False), HeadEnd("quay", online=True)])
    for cycle in itertools.count():
        collector.sweep(cycle)
        if cycle % 100 == 0:
            print(cycle, dict(collector.outcomes), flush=True)
        time.sleep(0.03)


if __name__ == "__main__":
    main()
