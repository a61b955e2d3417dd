import water
from flask import Flask

app = Flask(__name__)


@app.get("/limits")
def limits():
    return water.LIMITS


@app.get("/tanks/<int:tank>/report")
def report(tank):
    if tank < 1:
        return {"error": "no such tank"}, 404
    return {"tank": tank, **water.inspect(tank)}


if __name__ == "__main__":
    app.run(port=8080)
