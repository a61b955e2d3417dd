"""A report builder that describes itself through `sys.reflexive`, which --inject provides."""

import asyncio
import itertools
import logging
import sys
import time

logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
reflexive = sys.reflexive


async def build(number: int) -> None:
    with reflexive.span("query"):
        await asyncio.sleep(0.05)
    with reflexive.span("render"):
        time.sleep(0.3 if number % 3 == 1 else 0.005)  # a large report, on the event loop
    reflexive.set_state("reports", number)
    reflexive.emit("report.built", {"number": number})
    logging.info("Built report %d", number)


async def main() -> None:
    for number in itertools.count(1):
        await build(number)
        await asyncio.sleep(1)


asyncio.run(main())
