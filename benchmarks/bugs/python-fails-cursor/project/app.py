import cursors
import uvicorn
from fastapi import FastAPI
from posts import newer_than

app = FastAPI()


@app.get("/feed")
def feed(after: str | None = None):
    start = cursors.decode(after) if after else 0
    page = newer_than(start, limit=20)
    return {"posts": page, "next": cursors.encode(page[-1]["id"])}


uvicorn.run(app, port=8000)
