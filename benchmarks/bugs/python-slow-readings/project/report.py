from loading import load
from sample import sample_csv


def daily_means(frame):
    days = frame["taken"].dt.date
    return frame.groupby([days, "room"])["celsius"].mean().unstack()


def warmest(means):
    return {room: str(means[room].idxmax()) for room in means.columns}


def main():
    means = daily_means(load(sample_csv()))
    print(means.round(1).tail())
    print(warmest(means))


if __name__ == "__main__":
    main()
