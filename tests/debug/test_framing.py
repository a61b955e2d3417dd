import random

import pytest

from reflexbox.cli.commands.attach import is_harmless
from reflexbox.sandbox.debug.framing import Decoder, FramingError, encode


@pytest.mark.parametrize("seed", range(20))
def test_messages_survive_any_split(seed):
    chance = random.Random(seed)
    pieces = ["é", "😀", "\r\n\r\n", "Content-Length: 2", '"', "x" * 300]
    messages = [{"seq": n, "text": "".join(chance.choices(pieces, k=chance.randrange(6)))} for n in range(30)]
    data, decoder, decoded = b"".join(map(encode, messages)) + b"Content-Len", Decoder(), []
    while data:
        size = chance.choice([1, 1, 2, 7, 100, 5000])
        decoded += decoder.feed(data[:size])
        data = data[size:]
    assert decoded == messages


def test_lengths_count_bytes_and_other_headers_are_allowed():
    assert Decoder().feed('Content-Length: 10\r\nContent-Type: x\r\n\r\n{"a":"é"}'.encode()) == [{"a": "é"}]


@pytest.mark.parametrize(
    "data",
    [
        b"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}",
        b"Content-Length: -1\r\n\r\n",
        b"Content-Length: 999999999999\r\n\r\n",
        b"Content-Length: 2\r\n\r\n[]",
        b"Content-Length: 1\r\n\r\n{",
        b"x" * 300,
    ],
)
def test_nonsense_is_refused(data):
    with pytest.raises(FramingError):
        Decoder().feed(data)


def test_a_sandbox_cannot_give_an_ide_orders():
    assert is_harmless({"type": "event", "event": "stopped"})
    assert not is_harmless({"type": "request", "command": "runInTerminal"})
    assert not is_harmless({"type": "event", "event": "debugpyAttach"})
