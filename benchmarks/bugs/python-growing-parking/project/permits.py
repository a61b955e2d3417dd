from collections import deque

from metrics import registry

PERMITS = {f"KA{n}": "ABC"[n % 3] for n in range(1000, 4000, 7)}
last_refused = deque(maxlen=100)


def check(plate):
    zone = PERMITS.get(plate.upper())
    if zone is None:
        last_refused.append(plate)
    registry.histogram("permit_valid", zone=zone).observe(int(zone is not None))
    return {"plate": plate, "valid": zone is not None, "zone": zone}
