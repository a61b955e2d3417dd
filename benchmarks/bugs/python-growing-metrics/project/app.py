import monitoring
from flask import Flask

app = Flask(__name__)
monitoring.install(app)


@app.get("/orders/<int:number>")
def order(number):
    return {"number": number, "lines": [{"item": "tea", "count": count} for count in range(20)]}


app.run()
