import logging

import tickets
import tracing
from flask import Flask, abort, g, request

app = Flask(__name__)
tracing.install(app)


@app.get("/tickets")
def search():
    word = request.args.get("q", "")
    page = request.args.get("page", 1, type=int)
    g.log.debug("searching for %r", word)
    return {"page": page, "ids": tickets.search(word)[(page - 1) * 20 : page * 20]}


@app.get("/tickets/<int:number>")
def show(number):
    if number not in tickets.TICKETS:
        g.log.warning("ticket %d not found", number)
        abort(404)
    return tickets.TICKETS[number]


if __name__ == "__main__":
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    app.run(host="127.0.0.1", port=19105)
