from dataclasses import dataclass

from presets import settings


@dataclass
class Concert:
    title: str
    venue: str
    interval: int
    voices: dict

    def singers(self):
        return sum(self.voices.values())

    def rows(self, width=12):
        return -(-self.singers() // width)


def plan(title, **changes):
    return Concert(title, **settings(changes))
