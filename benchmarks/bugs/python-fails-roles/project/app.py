from access import User, permissions
from flask import Flask, abort, request

USERS = {name: User(name, role) for name, role in [("u1", "admin"), ("u2", "reader"), ("u3", "reader")]}


def create_app():
    app = Flask(__name__)
    pages = {
        "home": {"owner": "u1", "text": "Welcome", "locked": True},
        "rota": {"owner": "u1", "text": "Mondays"},
        "notes": {"owner": "u2", "text": "Draft"},
    }

    def load(slug, action):
        user = USERS.get(request.headers.get("X-User")) or abort(401)
        page = pages.get(slug) or abort(404)
        if action not in permissions(user, page):
            abort(403)
        return page

    @app.get("/pages/<slug>")
    def show(slug):
        return load(slug, "read")

    @app.put("/pages/<slug>")
    def edit(slug):
        page = load(slug, "write")
        page["text"] = request.json["text"]
        return page

    @app.delete("/pages/<slug>")
    def remove(slug):
        load(slug, "delete")
        del pages[slug]
        return "", 204

    return app


if __name__ == "__main__":
    create_app().run(port=18101)
