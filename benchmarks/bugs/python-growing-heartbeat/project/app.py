from aiohttp import web
from jobs import convert

routes = web.RouteTableDef()


@routes.post("/convert/{track}")
async def post_convert(request):
    return web.json_response(await convert(int(request.match_info["track"])))


app = web.Application()
app.add_routes(routes)
web.run_app(app, host="127.0.0.1", port=8080)
