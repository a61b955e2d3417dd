from datetime import date

from flask import Flask, abort, request
from quotes import SERVICES, quote

app = Flask(__name__)


@app.get("/services")
def get_services():
    return sorted(SERVICES)


@app.get("/quote")
def get_quote():
    service = request.args.get("service", "standard")
    if service not in SERVICES:
        abort(400)
    return quote(date.fromisoformat(request.args["ordered"]), service)


if __name__ == "__main__":
    app.run(port=5000)
