import random

from logs import job_log

LIMITS = {"ph": (7.8, 8.4), "temperature": (24.0, 27.0), "salinity": (33.0, 36.0)}


def samples(tank):
    rng = random.Random(tank)
    for hour in range(24):
        for name, (low, high) in LIMITS.items():
            yield hour, name, rng.uniform(low - 0.05, high + 0.05)


def inspect(tank):
    log, output = job_log("inspection")
    alerts = 0
    for hour, name, value in samples(tank):
        low, high = LIMITS[name]
        if low <= value <= high:
            log.info("tank %s hour %s: %s is %.2f", tank, hour, name, value)
        else:
            alerts += 1
            log.warning("tank %s hour %s: %s out of range", tank, hour, name)
    return {"alerts": alerts, "recent": output.getvalue().splitlines()[-2:]}
