import pandas as pd


def load_orders(source):
    frame = pd.read_csv(source, dtype={"order": str}, parse_dates=["day"])
    frame["discount"] = frame["discount"].fillna(0)
    frame["status"] = frame["status"].str.lower()
    return frame.drop_duplicates("order")


def in_month(frame, month):
    return frame[frame["day"].dt.strftime("%Y-%m") == month]
