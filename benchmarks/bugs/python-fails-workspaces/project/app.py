from flask import Flask, request
from workspaces import Workspace


def create_app():
    app = Flask(__name__)
    spaces = {}

    @app.put("/workspaces/<name>")
    def create(name):
        spaces[name] = Workspace(request.json["plan"], request.json.get("overrides", {}))
        return spaces[name].settings, 201

    @app.post("/workspaces/<name>/members")
    def invite(name):
        if not spaces[name].invite(request.json["email"]):
            return {"error": "no seats left"}, 402
        return {"members": len(spaces[name].members)}, 201

    return app


if __name__ == "__main__":
    create_app().run(host="127.0.0.1", port=19107)
