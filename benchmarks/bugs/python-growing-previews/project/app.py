import uvicorn
from fastapi import FastAPI
from render import preview

app = FastAPI()


@app.get("/previews/{document}")
async def get_preview(document: int):
    return preview(document)


if __name__ == "__main__":
    uvicorn.run(app, port=8000)
