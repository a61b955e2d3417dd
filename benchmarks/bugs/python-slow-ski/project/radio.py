import asyncio
import zlib

ROUND_TRIP = 0.1


async def read(station):
    await asyncio.sleep(ROUND_TRIP)
    raw = zlib.crc32(station.encode())
    return {"station": station, "snow": raw % 220, "wind": raw % 75}
