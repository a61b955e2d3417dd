import results
import uvicorn
from fastapi import FastAPI, HTTPException
from metrics import registry
from middleware import Timing

app = FastAPI()
app.add_middleware(Timing)


@app.get("/runners/{bib}")
async def runner(bib: int):
    if not 0 < bib <= results.FIELD:
        raise HTTPException(404, "no such runner")
    return {"bib": bib, "splits": results.splits(bib), "course": results.course("city")}


@app.get("/metrics")
async def metrics():
    return registry.export()


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=19205, log_level="warning")
