import random

from django.db import connection

from school.models import Mark, Pupil


def seed():
    with connection.schema_editor() as editor:
        editor.create_model(Pupil)
        editor.create_model(Mark)
    rng = random.Random(4)
    pupils = Pupil.objects.bulk_create(Pupil(name=f"Pupil {n}", form=f"{7 + n % 5}A") for n in range(8000))
    Mark.objects.bulk_create(
        Mark(pupil=pupil, subject=subject, score=rng.randint(30, 100))
        for pupil in pupils
        for subject in ("maths", "english")
    )
