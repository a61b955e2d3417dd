import readings
import summary
from flask import Flask, abort, request

app = Flask(__name__)


@app.get("/heaps/<heap>")
def show(heap):
    if heap not in readings.HEAPS:
        abort(404)
    rows = readings.select(heap, request.args.get("since", type=int))
    return summary.describe(rows)


if __name__ == "__main__":
    app.run(port=8080)
