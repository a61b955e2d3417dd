from dataclasses import dataclass


@dataclass
class Reading:
    day: int
    celsius: float
    moisture: float


HEAPS = {
    "north": [Reading(day, 38 + day * 2.5, 60 - day) for day in range(12)],
    "south": [Reading(day, 64 - day * 1.5, 48 + day) for day in range(12)],
}


def select(heap, since=None):
    rows = HEAPS[heap]
    if since is not None:
        rows = filter(lambda row: row.day >= since, rows)
    return rows
