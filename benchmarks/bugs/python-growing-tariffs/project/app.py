from criteria import Criteria
from django.conf import settings
from django.core.management import execute_from_command_line
from django.http import JsonResponse
from django.urls import path
from rates import price

settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["localhost"])


def get_price(request):
    criteria = Criteria.from_query(request.GET)
    return JsonResponse({"cents": price(criteria, int(request.GET["grams"]))})


urlpatterns = [path("price", get_price)]

if __name__ == "__main__":
    execute_from_command_line(["app.py", "runserver", "--noreload", "8000"])
