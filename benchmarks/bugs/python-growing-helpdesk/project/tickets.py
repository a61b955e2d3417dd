from functools import lru_cache

TOPICS = ["printer offline", "vpn drops", "password reset", "new laptop"]
TICKETS = {n: {"id": n, "subject": TOPICS[n % 4], "open": n % 3 > 0} for n in range(1, 400)}


@lru_cache(maxsize=128)
def search(word):
    return tuple(n for n, ticket in TICKETS.items() if word.lower() in ticket["subject"])
