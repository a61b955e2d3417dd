from bank import ACCOUNTS, transfer
from flask import Flask

app = Flask(__name__)


@app.get("/pay/<source>/<target>")
def pay(source, target):
    transfer(ACCOUNTS[source], ACCOUNTS[target], 5)
    return "paid"


@app.get("/balance/<name>")
def balance(name):
    return str(ACCOUNTS[name].read())


app.run()
