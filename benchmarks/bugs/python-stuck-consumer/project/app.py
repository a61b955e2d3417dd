import uvicorn
from fastapi import FastAPI
from pipeline import Pipeline

app = FastAPI()


@app.get("/import")
async def load(rows: str):
    return await Pipeline().run(rows.split(","))


uvicorn.run(app)
