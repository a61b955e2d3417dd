from flask import Flask
from guests import guest_list, summarise
from store import Store

app = Flask(__name__)
store = Store()
store.add_members((f"Member{n}@example.com", "gold" if n % 9 else "basic") for n in range(32000))


@app.get("/events/<int:event>/guests")
def guests(event):
    return summarise(store, guest_list(event))


if __name__ == "__main__":
    app.run(port=5000)
