HOUSE = {
    "venue": "St Anne's",
    "interval": 20,
    "voices": {"soprano": 12, "alto": 10, "tenor": 6, "bass": 8},
}


def merge(target, changes):
    for key, value in changes.items():
        if isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = value
    return target


def settings(changes):
    base = HOUSE.copy()
    return merge(base, changes)
