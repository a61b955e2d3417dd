"""Reading reports. Each text is shaped as its runtime prints it."""

import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reflexbox.errors import Problem
from reflexbox.orchestrator.fixes.briefs import described
from reflexbox.orchestrator.fixes.reports import reading
from reflexbox.orchestrator.fixes.reports.matching import mismatch
from reflexbox.orchestrator.fixes.reports.placing import Places, chain_of

FILES = ["src/shop/cart.py", "tests/cart.py", "a/util.py", "b/util.py", "decoder.py", "lib/cart.js", "index.js"]
FILES += ["store/cart.go", "server.go", "src/cart.rs", "Shop/Cart.cs", "my app/main.mjs"]
SOURCE = ["", "", "", "", "total(cart)"]
STACKS = {
    "python": (
        """Traceback (most recent call last):
  File "/opt/venv/lib/python3.12/site-packages/shop/cart.py", line 7, in load
    json.loads(text)
    ~~~~~~~~~~^^^^^^
  File "/usr/lib/python3.12/json/decoder.py", line 355, in raw_decode
    raise JSONDecodeError("Expecting value", s, err.value) from None
json.decoder.JSONDecodeError: Expecting value

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "C:\\Users\\someone\\Documents\\projects\\the-web-shop\\src\\shop\\cart.py", line 2, in pay
    total(cart)
shop.Broken: no cart""",
        [
            ("shop.Broken", "no cart", ["src/shop/cart.py:5"]),
            ("json.decoder.JSONDecodeError", "Expecting value", ["src/shop/cart.py:7"]),
        ],
    ),
    "node": (
        """RangeError: no price
    at Object.total (/home/runner/work/the-web-shop/the-web-shop/lib/cart.js:3:67)
    at Layer.handle (/home/runner/work/node_modules/express/index.js:95:5)
    at async file:///srv/my%20app/main.mjs:9:1
    at node:internal/main/run_main_module:33:47 {
  [cause]: TypeError: Cannot read properties of undefined
      at price (/app/lib/cart.js:1:45)
}""",
        [
            ("RangeError", "no price", ["lib/cart.js:3", "my app/main.mjs:9"]),
            ("TypeError", "Cannot read properties of undefined", ["lib/cart.js:1"]),
        ],
    ),
    "go": (
        """panic: runtime error: index out of range [3]

goroutine 1 [running]:
example.com/shop/store.(*Cart).At(...)
\t/home/runner/work/the-web-shop/the-web-shop/services/store/cart.go:12 +0x1d
net/http.(*conn).serve(0xc000)
\t/usr/local/go/src/net/http/server.go:2102 +0x625""",
        [("panic", "runtime error: index out of range [3]", ["store/cart.go:12"])],
    ),
    "rust": (
        """thread 'main' (19) panicked at src/cart.rs:4:39:
called `Option::unwrap()` on a `None` value
stack backtrace:
   0: core::option::Option<T>::unwrap
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/option.rs:1016:21
   1: shop::cart::total
             at ./src/cart.rs:4:39""",
        [("panic", "called `Option::unwrap()` on a `None` value", ["src/cart.rs:4"])],
    ),
    "dotnet": (
        """Unhandled exception. System.InvalidOperationException: No cart
 ---> System.FormatException: Bad number
   at Shop.Cart.Parse(String text) in D:\\a\\the-web-shop\\the-web-shop\\Shop\\Cart.cs:line 8
   --- End of inner exception stack trace ---
   at Shop.Cart.Load() in D:\\a\\the-web-shop\\the-web-shop\\Shop\\Cart.cs:line 20""",
        [
            ("System.InvalidOperationException", "No cart", ["Shop/Cart.cs:20"]),
            ("System.FormatException", "Bad number", ["Shop/Cart.cs:8"]),
        ],
    ),
}


def each_line(change):
    return lambda text: "\n".join(map(change, text.split("\n")))


WEAR = {
    "clean": str,
    "colours": each_line("\x1b[1;31m{}\x1b[0m".format),
    "colours in a pager": each_line("^[[31m{}^[[0m".format),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "web page": lambda text: text.replace("  ", "\xa0 "),
    "no indentation": each_line(str.strip),
    "actions": each_line("test\tRun it\t2026-01-02T03:04:05.6789012Z {}".format),
    "compose": each_line("web-1  | 2026-01-02 03:04:05,678 {}".format),
    "heroku": each_line("2026-01-02T03:04:05.678901+00:00 app[web.1]: {}".format),
    "journal": each_line("Jan  2 03:04:05 host shop[123]: {}".format),
    "json log": lambda text: '{"level": "info"}\n' + json.dumps({"level": "error", "stack": text}),
    "quoted": lambda text: "It broke again:\n\n" + each_line("> {}".format)(text),
    "fenced": "```\n{}\n```".format,
    "cut at the edge": each_line(lambda line: "\n".join(line[n : n + 72] for n in range(0, len(line), 72))),
    "cut between words": each_line(
        lambda line: textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False)
    ),
    "in a long log": lambda text: "GET / 200\n" * 3000 + text + "\nGET / 200" * 3000,
}


def read(text):
    return reading.read(text, Places(FILES, lambda _: SOURCE))


def essence(report):
    [error] = report.errors
    return [
        (each.type, each.message, [f"{f.file}:{f.line}" for f in each.frames if not f.library])
        for each in chain_of(error)
    ]


@pytest.mark.parametrize("wear", WEAR)
@pytest.mark.parametrize("language", STACKS)
def test_a_stack_reads_the_same_however_it_travelled(language, wear):
    text, wanted = STACKS[language]
    report = read(WEAR[wear](text))
    assert essence(report) == wanted
    assert wanted[0][1].split()[-1] in report.text


def test_a_path_that_could_be_either_of_two_files_is_neither():
    find = Places(FILES, list).find
    assert [find(path) for path in ("/srv/util.py", "/srv/b/util.py", "/x/site-packages/lib/decoder.py")] == [
        None,
        "b/util.py",
        None,
    ]


def test_an_event_from_sentrys_api_gives_the_request_and_values_without_credentials():
    frame = {"absPath": "/srv/shop/cart.py", "lineNo": 2, "context": [[2, "  total(cart)"]], "vars": {"cart": [1]}}
    headers = [["Authorization", "Bearer hunter2"], ["Accept", "text/csv"]]
    request = {"method": "POST", "url": "/pay", "query": [["a", "b c"]], "headers": headers, "data": {"n": 0}}
    values = [{"type": "KeyError", "value": "'x'", "stacktrace": {"frames": [frame]}}]
    entries = [{"type": "exception", "data": {"values": values}}, {"type": "request", "data": request}]
    report = read(json.dumps({"eventID": "1", "entries": entries}, indent=2))
    assert essence(report) == [("KeyError", "'x'", ["src/shop/cart.py:5"])]
    assert 'POST /pay?a=b+c\n  Accept: text/csv\n  {"n":0}' in described(report)
    assert "cart = [1]" in described(report)
    assert "hunter2" not in report.model_dump_json()


def test_a_failure_must_resemble_the_report_unless_that_is_plain_words():
    report = read(STACKS["go"][0])
    assert mismatch(report, "panic: runtime error: index out of range [7]") is None
    assert "not as the report does" in mismatch(report, "panic: assignment to entry in nil map")
    assert mismatch(read("The total is wrong"), "1 != 2") is None


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("\ufeff \n", "is empty"),
        ('<testsuite><testcase name="a"/></testsuite>', "no test failed"),
        ('<?xml version="1.0"?>\n<testsuite><testcase name="a"><failure>', "Is it whole"),
        ('<!DOCTYPE testsuite [<!ENTITY a "b">]><testsuite/>', "declares entities"),
        ('{"exception": {"values": [{"stacktrace": {', "Is it whole"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_report_is_refused_with_the_cause(text, why):
    with pytest.raises(Problem, match=why):
        read(text)


KEYS = "exception values stacktrace frames lineno vars request url headers entries type data context message event_id"


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.recursive(
        st.none() | st.integers() | st.text(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    )
)
def test_no_shape_of_event_breaks_the_reader(value):
    for event in (value, {"exception": value}, {"exception": [{"stacktrace": {"frames": [value]}}], "request": value}):
        assert read(json.dumps(event)).title
