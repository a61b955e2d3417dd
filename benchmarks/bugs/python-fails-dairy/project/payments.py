from pricing import rates


def priced(milkings):
    return milkings.assign(pence=milkings["litres"] * rates(milkings))


def statement(milkings):
    by_cow = priced(milkings).groupby("cow")["pence"].sum()
    return {
        "litres": float(milkings["litres"].sum()),
        "pence": int(by_cow.sum()),
        "best": by_cow.idxmax(),
    }
