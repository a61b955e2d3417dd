from flask import Flask
from models import Order, Session
from views import as_row

app = Flask(__name__)


@app.get("/orders")
def orders():
    with Session() as session:
        return [as_row(order) for order in session.query(Order).all()]


app.run()
