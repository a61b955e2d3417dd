from flask import Flask
from quotes import Quotes

app = Flask(__name__)
app.config.update(QUOTE_TTL_MS=250, CURRENCY="EUR")
quotes = Quotes(app.config)


@app.get("/quotes/<int:dog>")
def quote(dog):
    best = min(quotes.for_dog(dog), key=lambda rate: rate["cents"])
    return {"from": best, "currency": app.config["CURRENCY"]}


if __name__ == "__main__":
    app.run(port=8080)
