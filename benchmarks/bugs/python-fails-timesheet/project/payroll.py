from shifts import parse

HOURLY_CENTS = {"desk": 2400, "standby": 300}


def paid_minutes(shift):
    if shift.kind == "desk" and shift.minutes > 360:
        return shift.minutes - 30
    return shift.minutes


def pay(lines):
    total = 0
    for shift in map(parse, lines):
        total += paid_minutes(shift) * HOURLY_CENTS[shift.kind] // 60
    return total
