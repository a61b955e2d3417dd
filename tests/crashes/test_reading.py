"""Stacks as Go 1.26, Rust 1.96 and .NET 10 print them."""

import asyncio

import pytest

from reflexbox.models.crashes import Variable
from reflexbox.orchestrator.text.crashes import value_text
from reflexbox.sandbox.crashes.reading import Reader
from reflexbox.sandbox.crashes.tidying import errors_in

pytestmark = pytest.mark.anyio

GO_SERVER = """\
2026/01/02 03:04:05 http: panic serving 127.0.0.1:4: assignment to entry in nil map
goroutine 7 [running]:
net/http.(*conn).serve.func1()
\t/go/src/net/http/server.go:1943 +0xd3
panic({0x6f0a20?, 0x7b1e50?})
\t/go/src/runtime/panic.go:783 +0x132
example.com/shop/cart.(*Cart).Add(0xc000, {0x75, 0x1})
\t/my app/é.go:6 +0x2e
"""
GO_DEADLOCK = """\
fatal error: all goroutines are asleep - deadlock!

goroutine 1 [chan receive]:
main.main()
\t/app/main.go:13 +0x45

goroutine 2 [chan send]:
main.other()
\t/app/main.go:20 +0x45
"""
RUST = """\
thread 'main' (95) panicked at src/main.rs:2:11:
assertion `left == right` failed
  left: 1
stack backtrace:
   0: core::panicking::panic_fmt
             at /rustc/4a/library/core/src/panicking.rs:80:14
   1: app::price
             at ./src/main.rs:2:11
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
"""
DOTNET = """\
Unhandled exception. System.InvalidOperationException: no price
at all
 ---> System.AggregateException: One or more errors occurred.
 ---> Shop.Oops: first
   at Cart.Price(Int32 i) in /app/Program.cs:line 8
   --- End of inner exception stack trace ---
   at System.Threading.Tasks.Task.Wait()
 ---> (Inner Exception #1) Shop.Oops: second
   at Cart.Tax() in /app/Program.cs:line 9<---

   --- End of inner exception stack trace ---
   at Program.<Main>$(String[] args) in /app/Program.cs:line 7
"""
SAMPLES = {
    GO_SERVER: [("panic", "assignment to entry in nil map", [("cart.(*Cart).Add", "/my app/é.go", 6)])],
    GO_DEADLOCK: [("fatal error", "all goroutines are asleep - deadlock!", [("main.main", "/app/main.go", 13)])],
    RUST: [
        (
            "panic",
            "assertion `left == right` failed\n  left: 1",
            [
                ("core::panicking::panic_fmt", "/rustc/4a/library/core/src/panicking.rs", 80),
                ("app::price", "./src/main.rs", 2),
            ],
        )
    ],
    RUST.replace("at src/", "at crates/app/src/"): [
        (
            "panic",
            "assertion `left == right` failed\n  left: 1",
            [
                ("core::panicking::panic_fmt", "/rustc/4a/library/core/src/panicking.rs", 80),
                ("app::price", "crates/app/src/main.rs", 2),
            ],
        )
    ],
    DOTNET: [
        ("System.InvalidOperationException", "no price\nat all", [("Program.<Main>$", "/app/Program.cs", 7)]),
        ("System.AggregateException", "One or more errors occurred.", [("System.Threading.Tasks.Task.Wait", None, 0)]),
        ("Shop.Oops", "first", [("Cart.Price", "/app/Program.cs", 8)]),
        ("Shop.Oops", "second", [("Cart.Tax", "/app/Program.cs", 9)]),
    ],
    "panic: a word in a log\nfail: another\n      with no stack\n": None,
}
FLOOD = b"a line of the app's own\n" * 20_000


def read(pieces):
    reports = []
    reader = Reader(reports.append)
    for piece in pieces:
        reader.feed(piece)
    reader.finish()
    return [
        [
            (error["type"], error["message"], [(at["function"], at["file"], at["line"]) for at in error["frames"]])
            for error in errors_in(report["error"])
        ]
        for report in reports
    ]


@pytest.mark.parametrize(
    "text", SAMPLES, ids=["go server", "go deadlock", "rust", "rust workspace", "dotnet", "no crash"]
)
async def test_a_stack_is_found_whole_bytewise_twice_and_in_a_flood(text):
    data, expected = text.encode(), [SAMPLES[text]] if SAMPLES[text] else []
    assert read([data]) == expected
    assert read(bytes([byte]) for byte in data) == expected
    assert read([data + data]) == expected * 2
    assert read([FLOOD + data[:30], data[30:] + FLOOD, FLOOD]) == expected


async def test_a_server_that_lives_on_is_reported_without_more_output():
    reports = asyncio.Queue()
    Reader(reports.put_nowait).feed(GO_SERVER.encode())
    assert (await asyncio.wait_for(reports.get(), 30))["origin"] == "logged"


@pytest.mark.parametrize(
    ("outline", "shown"),
    [
        ("Cart {items: Array(1)}", "Cart {items: [1]}"),
        ("{items: Array(1)}", "{items: [1]}"),
        ("{items: Array(1), … 30 more}", "{items: [1], … 30 more}"),
        ("[Array(1), … 30 more]", "(31 in all) [[1]]"),
    ],
)
def test_an_objects_fields_are_shown_once_with_the_number_of_the_rest(outline, shown):
    assert value_text(Variable(name="cart", value=outline, children=[{"name": "items", "value": "[1]"}]), 200) == shown
