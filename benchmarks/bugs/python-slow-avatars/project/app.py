import directory
from flask import Flask

app = Flask(__name__)


@app.get("/teams/<name>")
def team(name):
    people = [{"user": user, "avatar": directory.avatar(user)} for user in directory.members(name)]
    return {"team": name, "people": people}


if __name__ == "__main__":
    app.run(port=18108)
