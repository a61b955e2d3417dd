from workdays import add_working_days

SERVICES = {"express": (1, 1200), "standard": (3, 450)}


def quote(ordered, service):
    days, cents = SERVICES[service]
    arrival = add_working_days(ordered, days)
    return {"service": service, "cents": cents, "arrives": arrival.isoformat()}
