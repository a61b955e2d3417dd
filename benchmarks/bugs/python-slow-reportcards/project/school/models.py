from django.db import models


class Pupil(models.Model):
    name = models.CharField(max_length=60)
    form = models.CharField(max_length=4)

    def average(self):
        scores = [mark.score for mark in self.marks.all()]
        return round(sum(scores) / len(scores), 1) if scores else None

    def best_subject(self):
        ranked = self.marks.order_by("-score")
        return ranked[0].subject if ranked else None


class Mark(models.Model):
    pupil = models.ForeignKey(Pupil, related_name="marks", on_delete=models.CASCADE)
    subject = models.CharField(max_length=20)
    score = models.IntegerField()
