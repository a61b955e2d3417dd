from django.db import models


class Author(models.Model):
    name = models.CharField(max_length=80)


class Book(models.Model):
    title = models.CharField(max_length=120)
    year = models.IntegerField()
    author = models.ForeignKey(Author, on_delete=models.CASCADE)

    def citation(self):
        return f"{self.author.name} ({self.year}). {self.title}"

    def total_copies(self):
        return len(self.copies.all())

    def available_copies(self):
        return [copy.shelf for copy in self.copies.filter(on_loan=False)]


class Copy(models.Model):
    book = models.ForeignKey(Book, related_name="copies", on_delete=models.CASCADE)
    shelf = models.CharField(max_length=8)
    on_loan = models.BooleanField(default=False)
