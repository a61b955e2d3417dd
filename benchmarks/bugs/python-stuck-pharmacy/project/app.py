from cabinets import CabinetBank
from dispensing import Dispensary, OutOfStock
from flask import Flask, jsonify, request

app = Flask(__name__)
dispensary = Dispensary(CabinetBank(["north", "south"]), {"amoxicillin": 120, "ibuprofen": 400, "insulin": 2})


@app.errorhandler(OutOfStock)
def out_of_stock(error):
    return jsonify(error=f"not enough {error}"), 409


@app.get("/stock")
def stock():
    return jsonify(dispensary.levels())


@app.post("/dispense/<drug>")
def dispense(drug):
    return jsonify(dispensary.fill(drug, request.args.get("units", 1, type=int)))


if __name__ == "__main__":
    app.run(host="127.0.0.1", port=19201)
