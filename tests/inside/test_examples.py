"""Each example, as `reflexbox demo` runs it, shows what its question is about."""

import json

import pytest

from reflexbox.examples import catalog
from tests.inside.test_inject import records, value
from tests.inside.test_library import repeat, use
from tests.support.machine import Session, eventually
from tests.support.needs import need


def shop(session, model):
    session.printed("Checkout failed")


def task_queue(session, model):
    def own(tool, **arguments):
        return json.loads(session.text("call_external_tool", server_name="app", tool_name=tool, arguments=arguments))

    session.printed("[error] Task 2 failed")
    assert session.call("get_injected_state").data["state"]["tasks"]["failed"] >= 1
    assert "Not an address" in own("list_failed")[0]["error"]
    assert own("retry", id=2, to="sam@example.net") == {"queued": 2}
    session.printed("Task 2 is done")


def http_server(session, model):
    def served():
        seen = [record["data"] for record in records(session, "http")]
        return {each["url"]: each["status"] for each in seen if each["direction"] == "in"}

    eventually(lambda: served() == {"/login": 200, "/notes": 200, "/health": 200, "/favicon.ico": 404})


def instrumentation(session, model):
    eventually(lambda: any(record["data"]["max_ms"] > 250 for record in records(session, "eventLoop")))
    assert any(span["message"] == "render" and span["data"]["ms"] >= 300 for span in records(session, "span"))


def price_cache(session, model):
    session.printed("0 hits")
    assert value(session, "[...cache.keys()][0]") == {"item": "mug", "currency": "EUR"}


def chat_endpoint(session, model):
    port = int(session.printed("The desk is open").split()[-1])
    model.play([use("order_status", order=7), repeat])
    assert "shipped on Monday" in session.text("http_request", port=port, url="/ask?q=Order+7", timeout=120_000)


CHECKS = {
    "shop": shop,
    "task-queue": task_queue,
    "http-server": http_server,
    "instrumentation": instrumentation,
    "eval": price_cache,
    "chat-endpoint": chat_endpoint,
}


@pytest.mark.parametrize("name", catalog())
def test_the_example_runs(laptop, model, name):
    need("docker")
    session = Session(laptop, json.loads(laptop.run("demo", name, "--detach", "--json", check=True).stdout), None)
    CHECKS[name](session, model)
    session.remove()
