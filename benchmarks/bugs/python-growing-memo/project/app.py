import uvicorn
from fastapi import FastAPI
from reports import Report

app = FastAPI()


@app.get("/report/{day}")
def report(day: int):
    return Report(day).total()


uvicorn.run(app)
