import uvicorn
from fastapi import FastAPI
from fees import Permit, fee

app = FastAPI()
PERMITS = [Permit(n, f"street-{n * 7 % 900}", n % 3 == 0) for n in range(250)]


@app.get("/permits/total")
def total():
    return {"count": len(PERMITS), "cents": sum(fee(permit) for permit in PERMITS)}


@app.get("/permits/{number}")
def one(number: int):
    return {"cents": fee(PERMITS[number])}


if __name__ == "__main__":
    uvicorn.run(app, port=8000)
