from catalog.models import Author, Book, Copy
from django.db import connection


def seed():
    with connection.schema_editor() as editor:
        for model in (Author, Book, Copy):
            editor.create_model(model)
    Author.objects.bulk_create(Author(id=n + 1, name=f"Author {n}") for n in range(300))
    Book.objects.bulk_create(
        Book(id=n + 1, title=f"Volume {n}", year=1950 + n % 70, author_id=n % 300 + 1) for n in range(5000)
    )
    Copy.objects.bulk_create(Copy(book_id=n % 5000 + 1, shelf=f"S{n % 40}", on_loan=n % 3 == 0) for n in range(6000))
