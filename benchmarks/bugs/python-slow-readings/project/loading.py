import pandas as pd


def clean(frame):
    frame = frame.dropna().copy()
    frame["room"] = frame["room"].str.strip().str.title()
    frame["taken"] = frame["taken"].apply(pd.to_datetime)
    frame["celsius"] = frame["celsius"].clip(-30, 60)
    return frame


def load(source):
    return clean(pd.read_csv(source)).sort_values("taken")
