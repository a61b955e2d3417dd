import time

import httpx

ATTEMPTS = 5


def transient(error):
    if isinstance(error, httpx.TransportError):
        return True
    return error.response.status_code >= 400


def get_json(client, path):
    for attempt in range(ATTEMPTS):
        try:
            return client.get(path).raise_for_status().json()
        except (httpx.TransportError, httpx.HTTPStatusError) as error:
            if attempt == ATTEMPTS - 1 or not transient(error):
                raise
        time.sleep(0.1 * 2**attempt)
    return None
