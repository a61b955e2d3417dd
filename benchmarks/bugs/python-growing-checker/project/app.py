import readings
from checker import Checker
from flask import Flask

LIMITS = (2, 8)

app = Flask(__name__)


@app.get("/batches/<int:number>")
def batch(number):
    checker = Checker(LIMITS)
    loaded = readings.load(number)
    good = [reading for reading in loaded if checker.accept(reading)]
    return {"good": len(good), "bad": len(loaded) - len(good), "latest": checker.latest(3)}


if __name__ == "__main__":
    app.run(port=18109)
