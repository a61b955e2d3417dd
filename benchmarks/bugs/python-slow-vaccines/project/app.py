from datetime import date

from database import build
from flask import Flask, jsonify
from recalls import due_for_booster, register_size
from sqlalchemy.orm import Session

app = Flask(__name__)
engine = build()


@app.get("/practices/<int:practice>")
def summary(practice):
    with Session(engine) as session:
        return jsonify(patients=register_size(session, practice))


@app.get("/practices/<int:practice>/recalls")
def recalls(practice):
    with Session(engine) as session:
        due = due_for_booster(session, practice, date(2024, 10, 1))
    return jsonify(count=len(due), first=due[:5])


if __name__ == "__main__":
    app.run(host="127.0.0.1", port=19204)
