from django.db import models
from django.db.models import Avg, Count


class CourseQuerySet(models.QuerySet):
    def with_figures(self):
        return self.annotate(
            taken=Count("enrolments"),
            stars=Avg("reviews__stars"),
        )


class Course(models.Model):
    title = models.CharField(max_length=80)
    seats = models.PositiveIntegerField()
    objects = CourseQuerySet.as_manager()


class Enrolment(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="enrolments")
    email = models.EmailField()


class Review(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="reviews")
    stars = models.PositiveSmallIntegerField()
