"""For worker threads, which cannot await."""

import asyncio

CENTS = {"tea": 250}


async def fetch_rate(currency):
    await asyncio.sleep(0.01)
    return {"usd": 1.1}[currency]


class Prices:
    def __init__(self, loop):
        self.loop = loop

    def rate(self, currency):
        future = asyncio.run_coroutine_threadsafe(fetch_rate(currency), self.loop)
        return future.result()

    def of(self, item, currency):
        rate = 1 if currency == "eur" else self.rate(currency)
        return round(CENTS[item] * rate)
