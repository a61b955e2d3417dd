import json
from typing import NamedTuple


class Frame(NamedTuple):
    number: int
    verb: str
    body: dict


def encode(frame):
    return f"{frame.number} {frame.verb} {json.dumps(frame.body)}\n".encode()


def decode(line):
    number, verb, body = line.decode().split(" ", 2)
    return Frame(number, verb, json.loads(body))
