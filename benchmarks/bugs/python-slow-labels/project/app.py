import uvicorn
from fastapi import FastAPI
from i18n import translate
from pydantic import BaseModel

STATUSES = ["new", "open", "waiting", "closed"]
PRIORITIES = ["low", "normal", "high", "urgent"]
TICKETS = [{"id": n, "status": STATUSES[n % 4], "priority": PRIORITIES[n // 7 % 4]} for n in range(400)]

app = FastAPI()


class Row(BaseModel):
    id: int
    status: str
    priority: str


def present(ticket, language):
    return Row(
        id=ticket["id"],
        status=translate(language, "status", ticket["status"]),
        priority=translate(language, "priority", ticket["priority"]),
    )


@app.get("/tickets")
def tickets(language: str = "en") -> list[Row]:
    return [present(ticket, language) for ticket in TICKETS]


if __name__ == "__main__":
    uvicorn.run(app, port=18107)
