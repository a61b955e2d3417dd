import json
import logging
import random
import sys

log = logging.getLogger("sizer")


def main(block, count):
    rng = random.Random(block)
    for number in range(count):
        diameter = round(rng.gauss(68, 9), 1)
        if diameter < 62:
            log.warning("block %s: fruit %d measures %.1f mm, below the table grade", block, number, diameter)
        print(json.dumps({"diameter": diameter, "grams": round(diameter**3 / 2200)}))


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s %(message)s")
    main(sys.argv[1], int(sys.argv[2]))
