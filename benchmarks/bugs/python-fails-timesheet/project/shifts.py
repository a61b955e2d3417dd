from dataclasses import dataclass
from datetime import datetime


@dataclass
class Shift:
    kind: str
    start: datetime
    end: datetime

    @property
    def minutes(self):
        return (self.end - self.start).seconds // 60


def parse(line):
    kind, start, end = line.split(",")
    return Shift(kind, datetime.fromisoformat(start), datetime.fromisoformat(end))
