from calibration import WIDTH
from models import Frame


def night():
    for number in range(600):
        header = {"FILTER": "BVR"[number % 3], "BINNING": 2}
        yield Frame(header, [900 + (number * x) % 70 for x in range(WIDTH)])


if __name__ == "__main__":
    print(sum(1 for _ in night()), "frames")
