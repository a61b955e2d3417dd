import store
from flask import Flask
from sqlalchemy.orm import Session


def create_app(engine):
    app = Flask(__name__)

    @app.get("/vans/<int:van>")
    def van_manifest(van):
        with Session(engine) as session:
            rows = store.manifest(session, van)
        return {"van": van, "parcels": [{"code": code, "seen": place} for code, place in rows]}

    return app


if __name__ == "__main__":
    create_app(store.demo(20_000)).run(port=18106)
