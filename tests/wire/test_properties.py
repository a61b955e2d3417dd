"""The two parsers that read what a sandbox or a debuggee writes, on generated input. Every run makes the same cases."""

import asyncio
import itertools
import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reflexbox.errors import Problem
from reflexbox.sandbox.debug import framing
from reflexbox.wire import frames
from reflexbox.wire.frames import Frame, Kind
from reflexbox.wire.peer import Peer

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=20) | st.just("\r\n\r\nContent-Length: 2"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)
messages = st.lists(st.dictionaries(st.text(max_size=5), values, max_size=3), max_size=4)
some_frames = st.lists(st.builds(Frame, st.sampled_from(Kind), st.integers(0, 2**32 - 1), st.binary()), max_size=6)
cuts = st.lists(st.integers(1, 40), min_size=1, max_size=8)
damage = st.lists(st.tuples(st.integers(0, 300), st.integers(0, 3), st.binary(max_size=3)), min_size=1, max_size=3)


def chopped(data, sizes):
    for size in itertools.cycle(sizes):
        if not data:
            return
        piece, data = data[:size], data[size:]
        yield piece


def damaged(data, edits):
    for place, dropped, added in edits:
        place %= len(data) + 1
        data = data[:place] + added + data[place + dropped :]
    return data


def decoded(decoder, pieces, refusal):
    """What the pieces hold, or None if they are refused. Any other error fails the test."""
    try:
        return [item for piece in pieces for item in decoder.feed(piece)]
    except refusal:
        return None


@seeded
@given(some_frames, cuts, st.integers(0, 8))
def test_frames_come_out_as_they_went_in_however_they_are_chopped(sent, sizes, extra):
    data = b"".join(frame.encode() for frame in sent) + Frame(Kind.END, 1).encode()[:extra]
    assert decoded(frames.Decoder(), chopped(data, sizes), frames.ProtocolError) == sent


@seeded
@given(some_frames, damage, cuts)
def test_damaged_frames_are_refused_or_read_exactly_and_chopping_makes_no_difference(sent, edits, sizes):
    data = damaged(b"".join(frame.encode() for frame in sent), edits)
    whole = decoded(frames.Decoder(), [data], frames.ProtocolError)
    assert decoded(frames.Decoder(), chopped(data, sizes), frames.ProtocolError) == whole
    assert whole is None or data.startswith(b"".join(frame.encode() for frame in whole))


@seeded
@given(messages, cuts)
def test_dap_messages_come_out_as_they_went_in_however_they_are_chopped(sent, sizes):
    data = b"".join(map(framing.encode, sent)) + b"Content-Len"
    assert decoded(framing.Decoder(), chopped(data, sizes), framing.FramingError) == sent


@seeded
@given(messages, damage, cuts)
def test_damaged_dap_is_refused_or_gives_objects_and_chopping_makes_no_difference(sent, edits, sizes):
    data = damaged(b"".join(map(framing.encode, sent)), edits)
    whole = decoded(framing.Decoder(), [data], framing.FramingError)
    assert decoded(framing.Decoder(), chopped(data, sizes), framing.FramingError) == whole
    assert all(isinstance(message, dict) for message in whole or [])


payloads = (values | st.tuples(st.sampled_from(["invalid", "x"]), values)).map(lambda v: json.dumps(v).encode())


@seeded
@given(st.lists(st.builds(Frame, st.sampled_from(Kind), st.integers(1, 4), payloads | st.binary()), max_size=6))
def test_whatever_well_framed_nonsense_comes_a_call_ends_with_a_value_or_a_problem(sent):
    async def exchange():
        pieces = iter([frame.encode() for frame in sent] + [b""])

        async def read():
            return next(pieces)

        peer = Peer("it", lambda *_: asyncio.sleep(0), dialer=True)
        with peer.open("anything") as channel:
            await peer.run(read, lambda _: asyncio.sleep(0))
            return (await asyncio.gather(channel.result(), return_exceptions=True))[0]

    outcome = asyncio.run(exchange())
    assert isinstance(outcome, Problem) or not isinstance(outcome, BaseException)
