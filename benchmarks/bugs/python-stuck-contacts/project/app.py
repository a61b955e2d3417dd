import crm
import sandbox
from aiohttp import ClientSession, web

PORT = 18105
BOOK = {}


async def pull(client, team):
    entries = {}
    async for contact in client.contacts(team):
        entries[contact["id"]] = contact["email"].lower()
    return entries


async def sync(request):
    team = request.match_info["team"]
    async with ClientSession() as session:
        BOOK[team] = await pull(crm.Client(session, f"http://127.0.0.1:{PORT}/sandbox"), team)
    return web.json_response({"contacts": len(BOOK[team])})


app = web.Application()
app.router.add_post("/sync/{team}", sync)
app.router.add_get("/sandbox/contacts", sandbox.contacts)

if __name__ == "__main__":
    web.run_app(app, host="127.0.0.1", port=PORT)
