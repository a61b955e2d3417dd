def pages(items, size):
    count = len(items) // size
    return [items[number * size : (number + 1) * size] for number in range(count)]


def export(orders):
    return [order for page in pages(orders, 10) for order in page]


if __name__ == "__main__":
    print(f"Exported {len(export(list(range(25))))} orders")
