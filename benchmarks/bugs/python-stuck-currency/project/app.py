from aiohttp import web
from cache import AsyncCache
from provider import UnknownCurrency, fetch_rate

rates = AsyncCache(fetch_rate, ttl=60)
routes = web.RouteTableDef()


@routes.get("/convert")
async def convert(request):
    currency = request.query.get("to", "EUR").upper()
    try:
        amount = float(request.query.get("amount", "1"))
    except ValueError:
        return web.json_response({"error": "amount must be a number"}, status=400)
    try:
        rate = await rates.get(currency)
    except UnknownCurrency:
        return web.json_response({"error": f"unsupported: {currency}"}, status=404)
    return web.json_response({"currency": currency, "amount": round(amount * rate, 2)})


@routes.get("/stats")
async def stats(request):
    return web.json_response(rates.stats)


if __name__ == "__main__":
    app = web.Application()
    app.add_routes(routes)
    web.run_app(app, host="127.0.0.1", port=19102)
