import io

import pandas as pd

COLUMNS = {"cow": str, "litres": float, "fat": float, "status": str}


def tidy(frame):
    return frame.assign(cow=frame["cow"].str.strip().str.title(), status=frame["status"].str.lower())


def saleable(frame):
    return frame[frame["status"] == "ok"]


def load(text):
    return saleable(tidy(pd.read_csv(io.StringIO(text), dtype=COLUMNS)))
