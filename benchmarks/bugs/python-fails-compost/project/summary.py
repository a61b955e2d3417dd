from statistics import mean

SANITISING = 55


def hot_days(rows):
    return sum(1 for row in rows if row.celsius >= SANITISING)


def advice(rows):
    moisture = mean(row.moisture for row in rows)
    if moisture < 45:
        return "add water"
    return "add straw" if moisture > 60 else "leave"


def describe(rows):
    if not rows:
        return {"hot_days": 0, "advice": "take a reading"}
    return {"hot_days": hot_days(rows), "advice": advice(rows)}
