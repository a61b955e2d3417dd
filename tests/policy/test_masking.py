import json
import sqlite3
from contextlib import closing

import pytest

from reflexbox.models.runs import Delta
from reflexbox.orchestrator.runs.concealing import Streams
from reflexbox.orchestrator.text.masking import Mask
from tests.support.agent import Chat
from tests.support.model import call, say

KEY, OLD = "sk-live-4f9a8b7c6d5e", "sk-old-0a1b2c3d4e5f"
ENV = {"API_KEY": KEY, "PIN": "4711", "DEBUG": "1", "LEVEL": "debug", "NODE_ENV": "production", "PORT": "8080"}
ENV |= {"ENGINE": "postgres"}
ENV |= {"URL": "postgres://app:p%40ss-word@db/shop", "PEM": "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\n"}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"Bearer {KEY}.", "Bearer <masked:API_KEY>."),
        ("1 debug production 8080 postgresql", "1 debug production 8080 postgresql"),
        ("pin=4711, order 147110", "pin=<masked:PIN>, order 147110"),
        ("bad password 'p@ss-word'", "bad password '<masked:URL#5>'"),
        ("7 MIIEvQIBADANBgkqhkiG9w0B", "7 <masked:PEM#6>"),
        (json.dumps(ENV["PEM"].strip()), '"<masked:PEM#2>"'),
    ],
)
def test_values_are_masked_once_and_can_be_put_back(text, shown):
    mask = Mask(ENV.items())
    assert mask.text(text) == mask.text(shown) == shown
    assert mask.restore(shown) == text


def test_a_value_is_masked_wherever_a_stream_splits_it():
    mask, text = Mask(ENV.items()), f"sk-l {KEY}{KEY} ends with sk-"
    for size in range(1, len(text)):
        streams, shown = Streams(), []
        for start in range(0, len(text), size):
            shown += streams.through("run", [Delta(kind="text", text=text[start : start + size])], mask, ended=False)
        shown += streams.through("run", [], mask, ended=True)
        assert "".join(delta.text for delta in shown) == mask.text(text)


def test_no_value_is_stored_or_sent_and_the_agent_can_still_edit(team, admin, model):
    with Chat(admin) as chat:
        for env in ({"API_KEY": OLD}, ENV):
            admin.request("PATCH", chat.path, json={"env": env})
        chat.call("write_file", path="app.py", content=f"v = '{KEY}'  # was {OLD}\nraise ValueError(v)\n")
        assert KEY in chat.call("read_file", path="app.py").text
        chat.call("restart_process")
        chat.call("wait_for", exit=True)
        model.play(
            [
                call("read_file", path="app.py"),
                call("edit_file", path="app.py", old_string="'<masked:API_KEY>'", new_string="'<masked:API_KEY>'[:]"),
                call("read_file", path=KEY) + call("remember", text="It is <masked:API_KEY>."),
                say(f"I guess {KEY}.") + call("exec_shell", command=f"test $API_KEY = {KEY} && echo same"),
                say(f"So it is {KEY}."),
                say("The history still holds."),
            ]
        )
        run = chat.ask(f"Why is {KEY} wrong?")
        assert (run["state"], run["answer"]) == ("done", "So it is <masked:API_KEY>.")
        assert "# was <masked:API_KEY#2>" in model.requests[0].first
        assert "same" in model.requests[4].last
        assert chat.ask("Once more.")["state"] == "done"
        assert f"v = '{KEY}'[:]" in chat.call("read_file", path="app.py").text
        with closing(sqlite3.connect(team.data / "reflexbox.db")) as db:
            stored = [line for line in db.iterdump() if not line.startswith('INSERT INTO "sessions"')]
    assert [line for line in [*stored, json.dumps(model.requests)] if KEY in line or OLD in line] == []
