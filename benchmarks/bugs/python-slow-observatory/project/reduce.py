from app import night
from calibration import correct


def light_curve(frames):
    return [sum(correct(frame)) for frame in frames]


if __name__ == "__main__":
    curve = light_curve(night())
    print(f"{len(curve)} points, peak {max(curve):.0f}")
