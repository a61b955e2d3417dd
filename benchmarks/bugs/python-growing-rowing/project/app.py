import metrics
import outings
from flask import Flask

app = Flask(__name__)


@app.get("/outings/<int:number>")
def show(number):
    outing = outings.load(number)
    return {"split": metrics.split(outing), "rate": metrics.rate(outing)}


if __name__ == "__main__":
    app.run(port=8080)
