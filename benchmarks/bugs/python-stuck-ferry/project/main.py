import asyncio

import harbour
from client import HarbourClient

SAILINGS = ["oban-mull", "mallaig-skye", "ullapool-lewis"]


async def board(client):
    spaces = await asyncio.gather(*(client.call("spaces", route=route) for route in SAILINGS))
    for route, free in zip(SAILINGS, spaces, strict=True):
        print(f"{route:16} {free} car spaces")


async def main():
    server = await asyncio.start_server(harbour.serve, "127.0.0.1", 19202)
    client = await HarbourClient.connect("127.0.0.1", 19202)
    print("connected to the harbour office", flush=True)
    await board(client)
    await client.close()
    server.close()


if __name__ == "__main__":
    asyncio.run(main())
