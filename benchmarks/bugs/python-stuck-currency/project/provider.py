import asyncio

PER_DOLLAR = {"EUR": 0.92, "GBP": 0.79, "JPY": 151.4, "CHF": 0.88}


class UnknownCurrency(Exception):
    pass


async def fetch_rate(currency):
    await asyncio.sleep(0.05)
    if currency not in PER_DOLLAR:
        raise UnknownCurrency(currency)
    return PER_DOLLAR[currency]
