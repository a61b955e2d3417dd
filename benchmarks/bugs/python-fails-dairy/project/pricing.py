import pandas as pd

BASE_PENCE = 36
BANDS = [(4.4, 6), (4.0, 3), (3.6, 0)]


def bonus(fat):
    for floor, pence in BANDS:
        if fat >= floor:
            return pence
    return -4


def rates(milkings):
    return pd.Series([BASE_PENCE + bonus(fat) for fat in milkings["fat"]])
