"""A step or a trace in Node stays in its own call, while other calls of the function run, throw and end."""

import re

import pytest

from tests.support.debugging import PATIENT, Debugged

APP = """
    const { setTimeout: sleep } = require("node:timers/promises");
    async function fetched(id, fails) {
      await sleep(id === "mine" ? 150 : 3);
      if (fails) throw new Error(`no ${id}`);
      return `got ${id}`;
    }
    async function caught(id) {
      let text = "none"; // @caught
      try {
        text = await fetched(id, id !== "mine"); // @await
      } catch (error) {
        text = error.message;
      }
      const plain = await text; // @plain
      return plain;
    }
    async function* parts(id) {
      for (const part of [1, 2]) {
        await fetched(id);
        yield `${id}${part}`;
      }
    }
    async function joined(id) {
      let all = "";
      for await (const part of parts(id)) { // @loop
        all += part;
      }
      return all;
    }
    async function rejects(id) {
      const text = await fetched(id, true); // @rejects
      return text;
    }
    async function throws(id) {
      await fetched(id);
      throw new RangeError(`bad ${id}`);
    }
    async function handles(id) {
      try {
        await rejects(id);
      } catch (error) {
        return error.message; // @handles
      }
    }
    async function siblings(id) {
      return Promise.all([id, "next"].map(joined));
    }
    async function tidies(id) {
      try {
        return await fetched(id, id === "mine" && tidies.fails--);
      } finally {
        await sleep(5);
      }
    }
    async function tidied(id) {
      tidies.fails = 0;
      return tidies(id);
    }
    async function untidy(id) {
      tidies.fails = 1;
      return tidies(id);
    }
    async function* ticks() {
      for (const tick of [1, 2]) {
        await sleep(5);
        if (tick === 1) await new Promise((resolve) => process.nextTick(resolve));
        yield tick;
      }
    }
    async function ticked(id) {
      let sum = 0; // @ticked
      for await (const tick of ticks()) {
        sum += tick;
      }
      return sum;
    }
    const jobs = { caught, joined, rejects, throws, handles, siblings, tidied, untidy, ticked };
    setInterval(() => Promise.allSettled([caught, joined, rejects].map((job) => job("other"))), 60);
    require("http").createServer((request, response) => {
      jobs[request.url.slice(1)]("mine").then(String, String).then(response.end.bind(response));
    }).listen(8080);
"""
MINE = 'id === "mine"'


@pytest.fixture(scope="module", params=[[], ["--toolchain", "node@20"]], ids=["newest", "20"])
def running(start_shared, request):
    return Debugged(start_shared({"app.js": APP}, "--debug", *request.param, "app.js"), "app.js")


@pytest.fixture
def app(running):
    yield running
    running.clear()
    running.run_on()


@pytest.mark.parametrize(
    ("function", "url", "end"),
    [
        ("caught", "/caught", '"got mine"'),
        ("joined", "/joined", '"mine1mine2"'),
        ("joined", "/siblings", '"mine1mine2"'),
        ("parts", "/joined", "returned"),
        ("rejects", "/rejects", "raised Error: no mine"),
        ("rejects", "/handles", "raised Error: no mine"),
        ("throws", "/throws", "raised RangeError: bad mine"),
        ("tidies", "/untidy", "raised Error: no mine"),
        ("tidies", "/tidied", 'returned "got mine"'),
    ],
)
def test_a_trace_has_its_own_call_to_the_end(app, function, url, end):
    text = app.trace(function, lambda: app.call("http_request", url=url, timeout=PATIENT), condition=MINE, calls=1).text
    assert end in text.splitlines()[-2]
    assert not re.search("other|next|unfinished", text), text


def stopped(app, mark, url):
    app.set(mark, condition=MINE)
    assert "Paused" in app.text("http_request", url=url, timeout=PATIENT)
    app.clear()


def test_steps_go_over_the_errors_and_log_messages_of_other_calls(app):
    stopped(app, "await", "/caught")
    app.set("caught", log_message="saw {id}")
    stop = app.stop("debug_step_over")
    assert (stop["line"], stop["values"]["text"]) == (app.line("plain"), '"got mine"')
    assert "raised" not in stop["text"]
    assert 'saw "other"' in app.text("search_logs", query="saw")
    assert app.stop("debug_step_over")["values"]["plain"] == '"got mine"'


def test_steps_stay_in_their_own_for_await(app):
    stopped(app, "loop", "/joined")
    stops = [app.stop("debug_step_over") for _ in range(5)]
    assert {stop["values"]["id"] for stop in stops} == {'"mine"'}
    assert stops[-1]["values"]["all"] == '"mine1mine2"'


def test_a_step_goes_on_when_node_resumes_the_call_on_a_stack_of_another_depth(app):
    stopped(app, "ticked", "/ticked")
    lines = [app.stop("debug_step_over")["line"] - app.line("ticked") for _ in range(6)]
    assert lines == [1, 2, 1, 2, 1, 4]


def test_a_rejection_takes_a_step_to_the_call_that_catches_it(app):
    stopped(app, "rejects", "/handles")
    stop = app.stop("debug_step_over")
    assert (stop["line"], stop["values"]["id"]) == (app.line("handles"), '"mine"')


def test_a_rejection_that_only_a_library_catches_ends_the_step(app):
    stopped(app, "rejects", "/rejects")
    assert re.search(r"left the project's code.*no mine", app.text("debug_step_over", wait=PATIENT))


def test_replies_say_that_a_trace_turns_breakpoints_off(app):
    app.set("plain", condition="false")
    assert "were off during these calls" in app.text(
        "debug_trace", file="app.js", function="caught", calls=1, wait=PATIENT
    )
