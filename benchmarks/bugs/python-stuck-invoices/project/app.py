import uvicorn
from fastapi import FastAPI
from routes import router

app = FastAPI(title="Invoices")
app.include_router(router)


@app.get("/health")
async def health():
    return {"ok": True}


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=19101, log_level="warning")
