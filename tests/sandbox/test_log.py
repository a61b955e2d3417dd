import random

import pytest

from reflexbox.sandbox.log import MAX_LINE_BYTES, Log, shown
from reflexbox.sandbox.news import News
from reflexbox.sandbox.segment import STREAMS


def numbered(log, after, count=10**6, streams=STREAMS):
    batches, _ = log.read(after, count, streams)
    return [(number, shown(line)) for batch in batches for number, line in enumerate(batch.lines, batch.first)]


@pytest.mark.parametrize("seed", range(5))
def test_any_page_matches_what_was_written_across_segments_and_a_reopening(tmp_path, seed):
    rng, log, written = random.Random(seed), Log(tmp_path, News()), []
    log.max_bytes = 100_000
    for number in range(1, 1500):
        stream, text = rng.choice(["stdout"] * 4 + ["stderr"]), f"línea {number}"
        data = f"{text}\n".encode()
        cut = rng.randrange(len(data))
        log.write(stream, data[:cut])
        log.write(stream, data[cut:])
        written.append((number, text, stream))
    log = Log(tmp_path, News())
    assert len(log.segments) > 2
    for _ in range(100):
        after, count, streams = rng.randrange(1600), rng.randrange(1, 700), rng.choice([STREAMS, ("stderr",)])
        wanted = [(number, text) for number, text, stream in written if stream in streams]
        assert numbered(log, after, count, streams) == [line for line in wanted if line[0] > after][:count]
        assert numbered(log, None, count, streams) == wanted[-count:]


def test_prompts_progress_bars_and_bad_bytes(tmp_path):
    log = Log(tmp_path, News())
    for piece in (b"10%\r", b"50%\r100%", b"\r", b"\ncaf\xe9\nName: "):
        log.write("stdout", piece)
    assert numbered(log, 0) == [(1, "100%"), (2, "caf\ufffd")]
    assert log.unfinished == {"stdout": b"Name: "}


def test_an_endless_line_is_split_and_kept(tmp_path):
    log = Log(tmp_path, News())
    for _ in range(6):
        log.write("stdout", b"x" * (MAX_LINE_BYTES // 2))
    assert [len(text) for _, text in numbered(log, 0)] == [MAX_LINE_BYTES] * 3


def test_rotation_drops_the_oldest_lines_and_says_so(tmp_path):
    log = Log(tmp_path, News())
    log.max_bytes = 2**20
    for _ in range(300):
        log.write("stdout", b"0123456789\n" * 1000)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1.1 * 2**20
    assert numbered(log, 0, 1)[0][0] == log.oldest > 1
    notice = numbered(log, None, 1, ("system",))[0][1]
    assert notice == f"The log passed 1 MiB, so the lines before {log.oldest} were dropped"
