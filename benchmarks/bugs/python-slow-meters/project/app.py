from database import connect
from flask import Flask, abort
from reports import site_overview
from sqlalchemy.orm import Session

app = Flask(__name__)
engine = connect()


@app.get("/sites/<site>")
def overview(site):
    with Session(engine) as session:
        meters = site_overview(session, site)
    if not meters:
        abort(404)
    return {"site": site, "meters": meters}


if __name__ == "__main__":
    app.run(host="127.0.0.1", port=19104, threaded=False)
