from django.db.models import Count
from django.http import JsonResponse
from django.urls import path

from school.models import Pupil


def card(pupil):
    return {"name": pupil.name, "average": pupil.average(), "best": pupil.best_subject()}


def forms(request):
    return JsonResponse({"forms": list(Pupil.objects.values("form").annotate(pupils=Count("id")))})


def honours(request):
    cards = [card(pupil) for pupil in Pupil.objects.prefetch_related("marks")]
    cards.sort(key=lambda entry: entry["average"], reverse=True)
    return JsonResponse({"considered": len(cards), "honours": cards[:5]})


urlpatterns = [path("forms", forms), path("honours", honours)]
