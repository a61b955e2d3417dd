import time
from collections import Counter, OrderedDict

from policy import Rejected, enforce
from spool import incoming

seen = OrderedDict()
counts = Counter()


def first_time(message):
    if message.id in seen:
        return False
    seen[message.id] = time.time()
    if len(seen) > 200:
        seen.popitem(last=False)
    return True


def handle(message):
    if not first_time(message):
        return "duplicate"
    try:
        enforce(message)
    except Rejected as rejection:
        return f"rejected {rejection.code}"
    return "delivered"


def main():
    for message in incoming():
        counts[handle(message)] += 1
        if counts.total() % 500 == 0:
            print(dict(counts), flush=True)


if __name__ == "__main__":
    main()
