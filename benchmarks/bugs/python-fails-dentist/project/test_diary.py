from app import monday


def test_free_slot():
    assert monday().book("Cy", "checkup", "2027-03-01T11:00+00:00")


def test_taken_slot():
    assert not monday().book("Cy", "checkup", "2027-03-01T09:30+00:00")


def test_back_to_back():
    assert monday().book("Cy", "checkup", "2027-03-01T09:45+00:00")


def test_online_booking_of_taken_slot():
    assert not monday().book("Cy", "checkup", "2027-03-01T10:15+01:00")
