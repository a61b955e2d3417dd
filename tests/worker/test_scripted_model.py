"""The scripted model must refuse what the real API refuses, or every test that rests on it proves nothing."""

import copy

import anthropic
import pytest

from tests.support.model import ScriptedModel, call, say

TOOLS = [{"name": "look", "description": "Look.", "input_schema": {"type": "object"}}]
CACHE = {"type": "ephemeral"}


@pytest.fixture(scope="module")
def strict():
    with ScriptedModel(lambda request: say("Seen.") if request.step else call("look"), window=500) as model:
        yield model


def send(model, body, key=None):
    with anthropic.Anthropic(api_key=key or model.key, base_url=model.url, max_retries=0) as client:
        base = {"model": "claude-sonnet-5-6", "max_tokens": 100, "messages": []}
        with client.messages.stream(**base, extra_body=body) as stream:
            return stream.get_final_message()


@pytest.fixture(scope="module")
def valid(strict):
    body = {"system": "Debug.", "tools": TOOLS, "cache_control": CACHE}
    body["messages"] = [{"role": "user", "content": "Why?"}]
    reply = send(strict, body).to_dict(exclude_none=True)["content"]
    result = {"type": "tool_result", "tool_use_id": reply[-1]["id"], "content": "ok"}
    body["messages"] += [{"role": "assistant", "content": reply}, {"role": "user", "content": [result]}]
    return body


def test_a_valid_history_is_answered_from_the_cache(strict, valid):
    reply = send(strict, valid)
    assert (reply.content[-1].text, reply.stop_reason) == ("Seen.", "end_turn")
    assert reply.usage.cache_read_input_tokens > 0


def text(words, **more):
    return {"type": "text", "text": words, **more}


FAULTS = [
    ("without tool_result", lambda body: body["messages"][2].update(content="Go on.")),
    ("come first", lambda body: body["messages"][2]["content"].insert(0, text("Hi."))),
    ("signature", lambda body: body["messages"][0].update(content="Why not?")),
    ("signature", lambda body: body.update(system="Debug!")),
    ("signature", lambda body: body.update(tools=[])),
    ("signature", lambda body: body.update(model="claude-opus-5-5")),
    ("dropped", lambda body: body["messages"][1]["content"].pop(0)),
    ("non-empty", lambda body: body["messages"][2]["content"].append(text(" "))),
    ("temperature", lambda body: body.update(temperature=0)),
    (
        "maximum of 4",
        lambda body: body["messages"][2]["content"].extend([text("a", cache_control=CACHE)] * 5),
    ),
    ("prefill", lambda body: body["messages"].append({"role": "assistant", "content": "The cause is"})),
    ("forced", lambda body: body.update(tool_choice={"type": "any"})),
    ("thinking.type", lambda body: body.update(thinking={"type": "enabled", "budget_tokens": 1024})),
    ("too long", lambda body: body["messages"][2]["content"].append(text("word " * 500))),
]


@pytest.mark.parametrize(("complaint", "spoil"), FAULTS)
def test_it_rejects(strict, valid, complaint, spoil):
    body = copy.deepcopy(valid)
    spoil(body)
    with pytest.raises(anthropic.BadRequestError, match=complaint):
        send(strict, body)


def test_it_rejects_a_wrong_key(strict, valid):
    with pytest.raises(anthropic.AuthenticationError):
        send(strict, valid, key="wrong")
