from django.db import models


class Member(models.Model):
    email = models.EmailField()
    renews_on = models.DateField()
    active = models.BooleanField(default=True)
    reason = models.CharField(max_length=80, default="")
