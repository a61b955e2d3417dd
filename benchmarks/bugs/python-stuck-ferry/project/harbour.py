from wire import Frame, decode, encode

DECKS = {"oban-mull": (70, 52), "mallaig-skye": (36, 36), "ullapool-lewis": (143, 88)}


def spaces(route):
    capacity, booked = DECKS[route]
    return capacity - booked


async def serve(reader, writer):
    writer.write(encode(Frame(0, "notice", {"text": "moderate swell"})))
    async for line in reader:
        frame = decode(line)
        writer.write(encode(Frame(frame.number, "ok", {"value": spaces(**frame.body)})))
        await writer.drain()
    writer.close()
