from datetime import timedelta

import times

MINUTES = {"checkup": 20, "filling": 45, "crown": 90}


class Diary:
    def __init__(self):
        self.visits = []

    def is_free(self, start, end):
        return all(end <= begin or start >= finish for _, begin, finish in self.visits)

    def book(self, patient, treatment, when):
        start = times.parse(when)
        end = start + timedelta(minutes=MINUTES[treatment])
        if not self.is_free(start, end):
            return False
        self.visits.append((patient, start, end))
        return True
