import asyncio

import crm
from app import pull


class Canned(crm.Client):
    async def page(self, team, cursor=None):
        if cursor:
            return {"items": [{"id": 2, "email": "B@example.com"}], "next": None}
        return {"items": [{"id": 1, "email": "A@example.com"}], "next": "1"}


def test_all_pages_are_read():
    assert asyncio.run(pull(Canned(None, ""), "sales")) == {1: "a@example.com", 2: "b@example.com"}
