import db
import orders
from flask import Flask

app = Flask(__name__)


@app.post("/orders/<item>/<int:count>")
def create_order(item, count):
    number = orders.place(item, count)
    if number is None:
        return {"error": "sold out"}, 409
    return {"order": number}, 201


if __name__ == "__main__":
    db.setup()
    app.run(port=8080)
