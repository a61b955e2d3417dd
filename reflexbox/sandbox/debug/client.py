"""One connection to a debug adapter. Every request has a deadline."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.framing import Decoder, FramingError, encode

PATIENCE = 10


class Client:
    def __init__(self, name: str, write: Callable[[bytes], object]) -> None:
        self._name = name
        self._write = write
        self._numbers = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Json | None]] = {}
        self._closed = False

    async def ask(self, command: str, seconds: float = PATIENCE, /, **arguments: object) -> Json:
        """The body of the response. A refusal is a `Problem` with the code `invalid`, in the adapter's words."""
        response = None
        if not self._closed:
            number = self._send(type="request", command=command, arguments=arguments)
            answer = self._waiting[number] = asyncio.get_running_loop().create_future()
            try:
                async with asyncio.timeout(seconds):
                    response = await answer
            except TimeoutError:
                advice = "If it stays silent, restart_process starts it afresh."
                message = f"{self._name} did not answer `{command}` in {seconds:g} s. {advice}"
                raise Problem(Code.TIMEOUT, message) from None
            finally:
                del self._waiting[number]
        if response is None:
            raise Problem(Code.UNAVAILABLE, f"{self._name} has ended. restart_process starts it afresh.")
        body = response.get("body") or {}
        if not response.get("success"):
            words = (body.get("error") or {}).get("format") or response.get("message") or f"`{command}` failed"
            raise Problem(Code.INVALID, str(words).strip())
        return body

    async def run(
        self,
        reader: asyncio.StreamReader,
        notice: Callable[[str, Json], None],
        serve: Callable[[str, Json], Awaitable[Json]],
    ) -> None:
        """Until the adapter hangs up or talks nonsense, pass its events to `notice` and its requests to `serve`."""
        decoder = Decoder()
        try:
            with suppress(OSError, FramingError):
                while data := await reader.read(2**18):
                    for message in decoder.feed(data):
                        match message:
                            case {"type": "event", "event": str(name)}:
                                notice(name, message.get("body") or {})
                            case {"type": "request", "command": str(command)}:
                                await self._answer(message, serve(command, message.get("arguments") or {}))
                            case {"type": "response", "request_seq": int(number)}:
                                self._settle(number, message)
        finally:
            self._closed = True
            for number in self._waiting:
                self._settle(number, None)

    def _settle(self, number: int, response: Json | None) -> None:
        if (answer := self._waiting.get(number)) and not answer.done():
            answer.set_result(response)

    async def _answer(self, request: Json, work: Awaitable[Json]) -> None:
        try:
            outcome = {"success": True, "body": await work}
        except Problem as problem:
            outcome = {"success": False, "message": problem.message}
        self._send(type="response", request_seq=request.get("seq"), command=request["command"], **outcome)

    def _send(self, **message: object) -> int:
        number = next(self._numbers)
        self._write(encode({"seq": number, **message}))
        return number
