from django.test import SimpleTestCase


class Checkout(SimpleTestCase):
    def due(self, **query):
        return self.client.get("/checkout", {"cents": 4000, **query}).json()["due"]

    def test_none(self):
        self.assertEqual(self.due(), 4000)

    def test_fixed(self):
        self.assertEqual(self.due(coupon="FIVE"), 3500)

    def test_percent(self):
        self.assertEqual(self.due(coupon="TENTH"), 3600)
