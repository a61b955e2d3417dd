from django.test import TestCase

from school.models import Course


class Catalogue(TestCase):
    def shown(self, seats, students=0, reviews=()):
        course = Course.objects.create(title="Pottery", seats=seats)
        for number in range(students):
            course.enrolments.create(email=f"s{number}@example.com")
        for stars in reviews:
            course.reviews.create(stars=stars)
        return self.client.get("/courses/").json()["courses"][0]

    def test_a_new_course(self):
        self.assertEqual(self.shown(8), {"title": "Pottery", "status": "open", "stars": None})

    def test_a_full_course(self):
        self.assertEqual(self.shown(3, students=3)["status"], "full")

    def test_the_rating(self):
        self.assertEqual(self.shown(8, reviews=[4, 5])["stars"], 4.5)

    def test_a_popular_course(self):
        self.assertEqual(self.shown(8, students=5, reviews=[5, 4, 5])["status"], "open")
