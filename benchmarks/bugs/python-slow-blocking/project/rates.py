import time


def patiently(ask):
    for attempt in range(3):
        if answer := ask(attempt):
            return answer
        time.sleep(0.2)
    raise TimeoutError


async def current():
    return patiently(lambda attempt: attempt == 2 and 1.1)
