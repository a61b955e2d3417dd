import settings

chosen = settings.load("north.ini")
sales = [120, 80, 95]
print("a day:", sum(sales) / chosen["days"])
