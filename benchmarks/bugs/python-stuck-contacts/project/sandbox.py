"""Stands in for the CRM's API in development."""

from aiohttp import web

TEAMS = {"support": 12, "sales": 130}


async def contacts(request):
    size = TEAMS[request.query["team"]]
    start = int(request.query.get("cursor", 0))
    end = min(start + int(request.query.get("limit", 20)), size)
    items = [{"id": number, "email": f"Contact{number}@example.com"} for number in range(start, end)]
    return web.json_response({"items": items, "next": str(end) if end < size else None})
