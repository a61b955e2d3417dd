stock = {"tea": 5, "cups": 1}


def reserve(order):
    for item, count in order.items():
        if stock[item] < count:
            return False
        stock[item] -= count
    return True


if __name__ == "__main__":
    print(reserve({"tea": 2, "cups": 2}), stock)
