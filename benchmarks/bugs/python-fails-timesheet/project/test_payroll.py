from payroll import pay


def test_morning():
    assert pay(["desk,2025-03-03T08:00,2025-03-03T12:00"]) == 9600


def test_break_is_unpaid():
    assert pay(["desk,2025-03-03T08:00,2025-03-03T16:30"]) == 19200


def test_night_on_call():
    assert pay(["standby,2025-03-03T22:00,2025-03-04T06:00"]) == 2400


def test_weekend_on_call():
    assert pay(["standby,2025-03-07T18:00,2025-03-10T06:00"]) == 18000
