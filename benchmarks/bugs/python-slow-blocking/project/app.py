import asyncio

import rates
import uvicorn
from fastapi import FastAPI

app = FastAPI()


@app.get("/health")
async def health():
    await asyncio.sleep(0.02)
    return "ok"


@app.get("/quote/{amount}")
async def quote(amount: int):
    return amount * await rates.current()


uvicorn.run(app)
