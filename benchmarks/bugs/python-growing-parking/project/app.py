import permits
import uvicorn
from fastapi import FastAPI
from metrics import registry
from middleware import Timing

app = FastAPI(title="Parking")
app.add_middleware(Timing)


@app.get("/permits/{plate}")
async def permit(plate: str):
    return permits.check(plate)


@app.get("/metrics")
async def metrics():
    return registry.snapshot()


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=19106, log_level="warning")
