import catalog
from audit import audited
from flask import Flask

app = Flask(__name__)


@app.get("/search/<word>")
@audited
def search(word):
    return catalog.find(word)


app.run()
