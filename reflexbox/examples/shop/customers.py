"""Pretend customers."""

import itertools
import time
from http.client import HTTPConnection

ORDERS = [
    "item=mug",
    "item=shirt&item=sticker&coupon=WELCOME10",
    "item=mug&item=shirt&coupon=spring25",
    "item=sticker&coupon=EXPIRED",
]


def visit(port: int) -> None:
    for number, order in enumerate(itertools.cycle(ORDERS), 1):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", f"/checkout?{order}")
        connection.getresponse().read()
        time.sleep(0.2 if number % len(ORDERS) else 20)
