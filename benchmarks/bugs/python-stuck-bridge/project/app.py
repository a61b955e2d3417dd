import asyncio

from aiohttp import web
from prices import Prices


async def price(request):
    prices = Prices(asyncio.get_running_loop())
    return web.json_response(prices.of("tea", request.match_info["currency"]))


app = web.Application()
app.router.add_get("/price/{currency}", price)
web.run_app(app)
