import itertools
import time

from climate import Controller
from sensors import capture


def main():
    controller = Controller(target=22.0)
    for tick in itertools.count():
        for bay in ("tomatoes", "peppers", "seedlings"):
            controller.step(capture(bay, tick))
        if tick % 100 == 0:
            print(tick, controller.vents, flush=True)
        time.sleep(0.04)


if __name__ == "__main__":
    main()
