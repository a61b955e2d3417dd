from contextlib import asynccontextmanager

import receipts
import uvicorn
from background import Background
from fastapi import FastAPI

background = Background()


@asynccontextmanager
async def lifespan(app):
    yield
    await background.drain()


app = FastAPI(lifespan=lifespan)


@app.post("/orders/{number}")
async def place(number: int):
    lines = [(f"Article {number}-{line}", 100 + line) for line in range(400)]
    background.spawn(receipts.send({"id": number, "email": f"c{number}@example.com", "lines": lines}))
    return {"id": number, "cents": sum(cents for _, cents in lines)}


if __name__ == "__main__":
    uvicorn.run(app, port=18110)
