import random

import pytest

from reflexbox.wire.frames import HEADER, MAX_PAYLOAD, Decoder, Frame, Kind, ProtocolError


@pytest.mark.parametrize("seed", range(20))
def test_frames_survive_any_chopping(seed):
    rng = random.Random(seed)
    frames = [Frame(rng.choice(list(Kind)), rng.getrandbits(32), rng.randbytes(rng.randrange(50))) for _ in range(30)]
    data = b"".join(frame.encode() for frame in frames) + Frame(Kind.DATA, 1, b"trailing").encode()[:-1]
    decoder, decoded = Decoder(), []
    while data:
        size = rng.choice([1, 1, 7, 400])
        decoded += decoder.feed(data[:size])
        data = data[size:]
    assert decoded == frames


@pytest.mark.parametrize("header", [HEADER.pack(0, 1, 0), HEADER.pack(99, 1, 0), HEADER.pack(2, 1, MAX_PAYLOAD + 1)])
def test_a_bad_header_is_refused_before_its_payload_arrives(header):
    with pytest.raises(ProtocolError):
        list(Decoder().feed(header))
