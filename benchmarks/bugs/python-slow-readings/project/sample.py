import io
from datetime import datetime, timedelta

ROOMS = ["cellar", "kitchen", "loft"]


def sample_csv(count=4500):
    start = datetime.fromisoformat("2025-01-01T00:00:00")
    lines = ["taken,room,celsius"]
    for number in range(count):
        taken = start + timedelta(minutes=7 * number)
        lines.append(f"{taken},{ROOMS[number % 3]},{10 + number % 17}")
    return io.StringIO("\n".join(lines))


if __name__ == "__main__":
    print(sample_csv(5).read())
