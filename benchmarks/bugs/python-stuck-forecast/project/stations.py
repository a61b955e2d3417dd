import asyncio

STATIONS = {
    "harbour": [11.5, 12.0, 13.5],
    "ridge": [2.0, 3.5, 1.0],
}


async def read_station(name):
    await asyncio.sleep(0.02)
    values = STATIONS[name]
    return {"station": name, "low": min(values), "high": max(values)}
