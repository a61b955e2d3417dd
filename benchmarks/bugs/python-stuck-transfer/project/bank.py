import threading
import time


class Account:
    def __init__(self, name):
        self.name, self.cents, self.lock = name, 100, threading.Lock()

    def read(self):
        with self.lock:
            return self.cents


ACCOUNTS = {name: Account(name) for name in ("ada", "bob")}


def transfer(source, target, cents):
    with source.lock:
        time.sleep(0.3)  # the fraud check
        with target.lock:
            source.cents -= cents
            target.cents += cents
