from datetime import timedelta

ONE_DAY = timedelta(days=1)
HOLIDAYS = {(1, 1), (5, 1), (12, 25)}


def is_working_day(day):
    return day.weekday() < 5 and (day.month, day.day) not in HOLIDAYS


def next_working_day(day):
    candidate = day
    while candidate == day or not is_working_day(candidate):
        candidate = day + ONE_DAY
    return candidate


def add_working_days(day, count):
    for _ in range(count):
        day = next_working_day(day)
    return day
