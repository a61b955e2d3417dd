from readings import GAUGES, hourly
from report import abstraction_limits, daily_volumes


def main():
    volumes = daily_volumes(hourly(hours=48))
    limits = abstraction_limits(volumes)
    for gauge in GAUGES[:5]:
        print(f"{gauge}: {volumes[gauge]:12.0f} m3/day, may abstract {limits[gauge]:10.0f}")
    print(len(volumes), "gauges processed")


if __name__ == "__main__":
    main()
