from aiohttp import web
from flight import Coalescer
from stations import read_station

routes = web.RouteTableDef()
forecasts = Coalescer(read_station)


@routes.get("/forecast/{station}")
async def forecast(request):
    reading = await forecasts.get(request.match_info["station"])
    if reading is None:
        raise web.HTTPNotFound()
    return web.json_response(reading)


app = web.Application()
app.add_routes(routes)
web.run_app(app, host="127.0.0.1", port=8080)
