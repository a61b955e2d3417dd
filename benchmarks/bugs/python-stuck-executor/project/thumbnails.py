import time
from concurrent.futures import ThreadPoolExecutor

WORKERS = ThreadPoolExecutor(2)


def in_background(job, *arguments):
    return WORKERS.submit(job, *arguments)


def of_photo(name):
    return f"{name}.small"


def of_album(name):
    time.sleep(0.4)  # listing it
    jobs = [in_background(of_photo, f"{name}/{number}") for number in range(3)]
    return [job.result() for job in jobs]
