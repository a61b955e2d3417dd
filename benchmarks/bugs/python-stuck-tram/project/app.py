from store import TripStore

FLEET = ["T101", "T102", "T205", "T206"]


def load():
    store = TripStore()
    for number in range(420):
        store.add(FLEET[number % len(FLEET)], 6 + number % 9)
    return store


if __name__ == "__main__":
    print("fleet:", ", ".join(FLEET))
    print(load().count(), "trips")
