import asyncio

from aiohttp import web
from stations import Stations

LIFTS = [f"lift-{number}" for number in range(1, 31)]
WIND_LIMIT = 60
stations = Stations()


def summarise(readings):
    return {
        "deepest": max(r["snow"] for r in readings),
        "closed": [r["station"] for r in readings if r["wind"] > WIND_LIMIT],
    }


async def conditions(request):
    readings = await asyncio.gather(*(stations.latest(lift) for lift in LIFTS))
    return web.json_response(summarise(readings))


async def lifts(request):
    return web.json_response(LIFTS)


if __name__ == "__main__":
    app = web.Application()
    app.add_routes([web.get("/conditions", conditions), web.get("/lifts", lifts)])
    web.run_app(app, host="127.0.0.1", port=8080)
