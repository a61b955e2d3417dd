from django.http import JsonResponse
from django.urls import path

from school.models import Course


def card(course):
    left = max(course.seats - course.taken, 0)
    return {
        "title": course.title,
        "status": "open" if left else "full",
        "stars": round(course.stars, 1) if course.stars else None,
    }


def catalogue(request):
    courses = Course.objects.with_figures().order_by("title")
    return JsonResponse({"courses": [card(course) for course in courses]})


urlpatterns = [path("courses/", catalogue)]
