import time


def with_retries(action, *arguments, attempts=4, delay=0.1):
    for attempt in range(attempts - 1):
        try:
            return action(*arguments)
        except Exception:
            time.sleep(delay * 2**attempt)
    return action(*arguments)
