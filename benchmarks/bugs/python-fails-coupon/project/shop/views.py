from django.http import JsonResponse
from django.urls import path

from shop import coupons


def checkout(request):
    cents = int(request.GET["cents"])
    return JsonResponse({"due": cents - coupons.discount(request.GET.get("coupon"), cents)})


urlpatterns = [path("checkout", checkout)]
