import thumbnails
from flask import Flask

app = Flask(__name__)


@app.get("/album/<name>")
def album(name):
    return thumbnails.in_background(thumbnails.of_album, name).result()


app.run()
