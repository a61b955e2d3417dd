from catalog.models import Book
from django.http import JsonResponse
from django.urls import path


def describe(book):
    return {"citation": book.citation(), "copies": book.total_copies(), "shelves": book.available_copies()}


def books(request):
    found = Book.objects.select_related("author").prefetch_related("copies").order_by("title")
    return JsonResponse({"books": [describe(book) for book in found]})


urlpatterns = [path("books", books)]
