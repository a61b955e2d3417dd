"""Node apps and tests that hang, crawl, grow and fail."""

import pytest

from tests.support.diagnoses import places
from tests.support.machine import START_MS

PROJECT = {
    "app.js": """
        const { setTimeout: sleep } = require("node:timers/promises");
        const kept = new Map();
        const waiting = [];
        const actions = {
          async double(name) {
            const price = { tea: { cents: 2 } }[name];
            const twice = 2 * price.cents; return twice;
          },
          async keep(name) {
            kept.set(name, Array.from({ length: 5000 }, (_, number) => ({ number })));
          },
          async fetch() {
            for (let page = 0; page < 30; page++)
              await sleep(20);
          },
          async queue(name) {
            const turn = new Promise((resolve) => waiting.push(resolve));
            await turn;
            return name;
          },
          async spin(name) {
            while (name.length) name = name.trim();
          },
        };
        require("node:http").createServer(async (request, response) => {
          const [, action, name] = request.url.split("/");
          await actions[action](name).catch(() => { response.statusCode = 500; });
          response.end();
        }).listen(8000);
    """,
    "rates.mjs": """
        export function rate(tier) {
          if (tier === "gold") return 2;
          if (tier === "tin") return 0;
          return 1;
        }
    """,
    "rates.test.mjs": """
        import assert from "node:assert";
        import test from "node:test";
        import { rate } from "./rates.mjs";
        test("gold", () => assert.equal(rate("gold"), 2));
        test("other", () => assert.equal(rate("other"), 1));
        test("tin", () => {
          const tier = "t" + "in";
          assert.equal(rate(tier), 1);
        });
    """,
    "index.js": """
        const keyOf = (number) => `/page/${number}`;
        function indexOf(numbers) {
          return numbers.reduce((index, number) => {
            const key = keyOf(number);
            return { ...index, [key]: number };
          }, {});
        }
        indexOf([...Array(2000).keys()]);
    """,
    "timers.js": """
        function visit(number) {
          const rows = Array.from({ length: 3000 }, () => ({ number }));
          setInterval(() => rows.length, 60_000).unref();
        }
        for (let number = 0; number < 40; number++) visit(number);
    """,
    "forgotten.js": "setInterval(function refresh() {}, 60_000);",
}


@pytest.fixture(scope="module")
def shop(start_shared):
    session = start_shared(PROJECT, "--shell", "app.js")
    session.call("wait_for", port=8000)
    return session


def test_a_500_comes_with_the_error_that_the_app_caught(shop):
    reply = shop.call("http_request", url="/double/jam")
    assert places(reply.data["evidence"])[0] == "app.js:7"
    assert 'name = "jam"' in reply.text and "price = undefined" in reply.text
    assert "caught by the app" in shop.text("get_crashes")


@pytest.mark.parametrize("variables", ["", "NODE_OPTIONS=--no-warnings"])
def test_a_failed_test_comes_with_its_locals(shop, variables):
    assert 'tier = "tin"' in shop.text("exec_shell", command=f"{variables} node --test")


def test_node_gets_a_commands_own_options_and_variables(shop):
    shown = "[process.title, process.env['log.level'], process.argv[1]].join()"
    assert shop.sh(f'env log.level=2 NODE_OPTIONS=--title=shop node -p "{shown}" "a b"') == "shop,2,a b\n"


def test_failing_tests_are_set_against_passing_ones(shop):
    reply = shop.call("diagnose", symptom="fails", command="node --test")
    assert places(reply.data) == ["rates.mjs:3", "rates.test.mjs:8"]
    assert reply.data["unseen"] == []


def test_a_script_that_never_ends_shows_what_keeps_it_alive(shop):
    reply = shop.call("exec_shell", command="node forgotten.js", timeout=START_MS)
    assert "interval of 60000 ms keeps the process alive at forgotten.js:1" in reply.text


def test_awaits_in_turn_are_counted(shop):
    reply = shop.call("diagnose", symptom="slow", command="curl -s localhost:8000/fetch")
    assert reply.data["finding"].endswith("waiting at app.js:14, which runs 30 times.")


def test_a_copy_is_named_though_v8_counts_it_to_an_earlier_line(shop):
    assert "index.js:5" in places(shop.call("diagnose", symptom="slow", command="node index.js").data)[:2]


def test_growth_under_timers_is_traced_to_the_line_that_sets_them(shop):
    assert places(shop.call("diagnose", symptom="growing", command="node timers.js").data)[0] == "timers.js:3"


def test_growth_is_traced_to_the_name_that_keeps_it(shop):
    reply = shop.call("diagnose", symptom="growing", command="curl -s 'localhost:8000/keep/[1-20]'")
    assert places(reply.data)[0] == "app.js:10"
    assert "`kept` (Map) keeps 20 new Array" in reply.text


def test_an_await_is_found_with_its_locals_and_if_it_was_followed_with_its_promise(shop):
    shop.call("exec_shell", command="curl -m 0.5 localhost:8000/queue/ada")
    reply = shop.call("diagnose", symptom="stuck")
    assert places(reply.data)[0] == "app.js:18" and 'name = "ada"' in reply.text
    reply = shop.call("diagnose", symptom="stuck", command="curl -m 0.5 localhost:8000/queue/bob")
    assert places(reply.data)[:2] == ["app.js:17", "app.js:18"]


def test_one_await_is_found_behind_thousands_of_others_and_of_a_librarys_generators(start):
    app = """
        const rows = eval("Array.from({ length: 5000 }, () => (function* () {})())");
        const never = new Promise(() => {});
        async function poll() { await never; }
        async function pay(card) { await never; return card; }
        for (let count = 0; count < 5000; count++) poll();
        pay("visa");
        setInterval(() => [rows, never], 1e6);
        console.log("ready");
    """
    session = start({"app.js": app}, "app.js")
    session.printed("ready", "stdout")
    text = session.text("diagnose", symptom="stuck")
    assert 'card = "visa"' in text and "there are more than it says" in text


def test_a_blocked_event_loop_is_reached_and_its_inspector_is_never_offered(start):
    session = start(PROJECT, "--shell", "app.js")
    session.call("wait_for", port=8000)
    session.call("http_request", url="/spin/top", timeout=500)
    reply = session.call("diagnose", symptom="stuck")
    assert reply.data["finding"] == "Busy: the main thread is computing, which blocks the event loop at app.js:22."
    assert 'name = "top"' in reply.text
    assert places(session.call("diagnose", symptom="slow", seconds=0.5).data)[0] == "app.js:22"
    assert not [line for line in session.lines("all") if "Port 9229" in line]


DEBIANS = {
    "app.js": """
        const app = require("express")();
        app.use(function signedIn(request, response, next) {
          if (request.headers.cookie) {
            next();
          }
        });
        app.get("/", (request, response) => response.end()).listen(8000);
    """,
    "package.json": "{}",
    "rates.js": "exports.rate = (tier) => {\n  if (tier === 'tin') return 0;\n  return 1;\n};",
    "test/rates.test.js": """
        const assert = require("node:assert");
        const { rate } = require("../rates");
        for (const name of ["gold", "tin"]) {
          it(name, () => {
            const got = rate(name);
            assert.equal(got, 1);
          });
        }
    """,
}


@pytest.fixture(scope="module")
def debians(start_shared):
    packages = [f"--package={name}" for name in ("jest", "mocha", "ava", "node-tape", "node-express")]
    return start_shared(DEBIANS, "--shell", *packages, "-e", "NODE_PATH=/usr/share/nodejs", "app.js")


@pytest.mark.rare_service
@pytest.mark.parametrize("runner", ["jest", "mocha"])
def test_other_runners_failures_have_locals_and_their_tests_are_told_apart(debians, runner):
    command = f"/usr/bin/node /usr/bin/{runner}"
    reply = debians.call("exec_shell", command=command, timeout=120_000)
    assert places(reply.data["evidence"])[0] == "test/rates.test.js:6" and "got = 0" in reply.text
    reply = debians.call("diagnose", symptom="fails", command=command)
    assert places(reply.data)[0] == "rates.js:2" and "Compared 1 failing with 1 passing run." in reply.text


@pytest.mark.rare_service
def test_ava_is_measured_in_its_worker_thread(debians):
    test = "require('ava')('rates', (t) => t.is(require('./rates').rate('tin'), 1))"
    debians.sh(f'echo "{test}" > ava.cjs')
    reply = debians.call("diagnose", symptom="fails", command="/usr/bin/node /usr/bin/ava ava.cjs")
    assert "rates.js:2" in places(reply.data)[:2], reply.text


@pytest.mark.rare_service
def test_tapes_tests_are_told_apart_though_it_throws_nothing(debians):
    source = (
        "for (const name of ['gold', 'tin']) require('tape')(name, async (t) => t.ok(require('./rates').rate(name)))"
    )
    debians.sh(f'echo "{source}" > tape.test')
    reply = debians.call("diagnose", symptom="fails", command="node tape.test")
    assert reply.data["finding"] == "tin fails. The likeliest line is rates.js:2."


@pytest.mark.rare_service
def test_a_request_is_traced_to_the_middleware_that_dropped_it(debians):
    debians.call("wait_for", port=8000)
    reply = debians.call("diagnose", symptom="stuck", command="curl -m 1 localhost:8000")
    assert places(reply.data)[:2] == ["app.js:3", "app.js:2"]
