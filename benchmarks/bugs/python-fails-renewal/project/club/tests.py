from datetime import date

from django.test import TestCase

from club import accounts, reminders

TODAY = date(2025, 3, 1)


class Reminders(TestCase):
    def test_a_renewal_next_week(self):
        accounts.join("Ada@example.com", date(2025, 3, 5))
        self.assertEqual(reminders.due(TODAY), ["ada@example.com"])

    def test_a_renewal_next_month(self):
        accounts.join("bob@example.com", date(2025, 4, 5))
        self.assertEqual(reminders.due(TODAY), [])

    def test_a_member_who_has_left(self):
        member = accounts.join("cy@example.com", date(2025, 3, 5))
        accounts.cancel(member, "moved away")
        self.assertEqual(reminders.due(TODAY), [])
