import itertools
import random
import time
from dataclasses import dataclass

SENDERS = ["ana@shop.example", "deals@bulk.example", "li@bank.example"]
FILES = ["scan.pdf", "photo.jpg", "setup.exe", "notes.txt"]


@dataclass
class Message:
    id: int
    sender: str
    attachment: str
    body: bytes


def incoming():
    rng = random.Random(3)
    for number in itertools.count():
        yield Message(number, rng.choice(SENDERS), rng.choice(FILES), rng.randbytes(6000))
        time.sleep(0.005)
