"""Go, Rust and .NET projects: built with no network, run, and crashed."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.machine import eventually

GO = {
    "go.mod": "module example.com/shop\n\ngo 1.22\n",
    "cart/cart.go": """
        package cart

        func Price(prices []int, index int) int {
            return prices[index]
        }
    """,
    "cmd/shop/main.go": """
        package main

        import "example.com/shop/cart"

        func main() {
            done := make(chan int)
            go func() { done <- cart.Price([]int{1, 2}, 5) }()
            <-done
        }
    """,
}
PACKAGE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
RUST = {
    "Cargo.toml": '[workspace]\nmembers = ["app", "cart"]\nresolver = "2"\n',
    "app/Cargo.toml": PACKAGE.format("app") + '[dependencies]\ncart = { path = "../cart" }\n',
    "app/src/main.rs": "fn main() {\n    cart::price(&[1, 2], 5);\n}\n",
    "cart/Cargo.toml": PACKAGE.format("cart"),
    "cart/src/lib.rs": b"\xef\xbb\xbfpub fn price(prices: &[i32], index: usize) -> i32 {\r\n    prices[index]\r\n}\r\n",
}
DOTNET = {
    "Shop.csproj": """
        <Project Sdk="Microsoft.NET.Sdk.Web"><PropertyGroup>
          <TargetFramework>net10.0</TargetFramework><ImplicitUsings>enable</ImplicitUsings>
        </PropertyGroup></Project>
    """,
    "Program.cs": """
        var app = WebApplication.Create();
        app.MapGet("/", () => Cart.Price(5));
        await app.StartAsync();
        await new HttpClient().GetAsync("http://localhost:5000/");
        Console.ReadLine();
        try { Cart.Price(7); }
        catch (Exception error) { throw new InvalidOperationException("no price", error); }
        static class Cart { public static int Price(int index) => new[] { 1 }[index]; }
    """,
}


def crash_of(session, place, source):
    reply = session.call("get_crashes")
    assert reply.data["crash"]["place"] == place, session.lines("all")
    assert any(line.startswith("  >") and line.endswith(source) for line in reply.text.splitlines())
    return reply


def untouched(session, files):
    return set(session.sh("find . -type f -not -path './.git/*' -printf '%P\\n'").split()) == set(files)


def test_a_go_module_panics_in_a_goroutine_and_the_debugger_adds_locals(start):
    session = start(GO, "--debug", "--shell", "--write", ".")
    eventually(lambda: session.call("get_crashes").data["crash"])
    session.call("debug_resume")
    assert session.exited()["exit_code"] == 2
    reply = crash_of(session, "cart/cart.go:4", "return prices[index]")
    [crash] = reply.data["crashes"]
    assert (crash["title"], crash["count"]) == ("panic: runtime error: index out of range [5] with length 2", 1)
    assert "index = 5" in reply.text and untouched(session, GO)

    session.call("edit_file", path="cart/cart.go", old_string="[index]", new_string="[place]")
    failed = session.text("restart_process")
    assert "did not compile" in failed and "] cart/cart.go:4:19: undefined: place" in failed
    assert session.call("get_crashes").data["crashes"] == [crash]


@pytest.mark.slow
def test_a_cargo_workspace_panics_and_a_slow_build_can_be_stopped(start):
    session = start(RUST, "--shell", "--write", "app/src/main.rs")
    assert session.exited()["exit_code"] == 101
    text = crash_of(session, "cart/src/lib.rs:2", "prices[index]").text
    assert "the len is 2 but the index is 5" in text and "app/src/main.rs:2 in app::main" in text
    assert untouched(session, RUST)

    slow = 'fn main() { std::fs::write("/tmp/building", "").unwrap(); loop { std::thread::park() } }'
    session.call("write_file", path="app/build.rs", content=slow)
    with ThreadPoolExecutor() as pool:
        restart = pool.submit(session.text, "restart_process")
        eventually(lambda: session.sh("ls /tmp").count("building"))
        assert session.call("get_process_state").data["state"] == "starting"
        assert "was stopped during its build" in session.text("stop_process")
        assert "was stopped during its build" in restart.result()
    assert "build-script" not in session.sh("ps -eo comm")

    session.sh("rm -r app cart Cargo.toml; echo 'fn main() { print!(\"{:?}\", std::env::args().nth(1)) }' > 'a b.rs'")
    session.call("run_app", path="a b.rs", args=["x y"])
    session.printed('Some("x y")')


@pytest.mark.slow
def test_of_a_workspaces_programs_the_default_member_runs_and_never_its_xtask(start):
    files = {"Cargo.toml": '[workspace]\nmembers = ["app", "ctl", "xtask"]\ndefault-members = ["app", "xtask"]\n'}
    for name in ("app", "ctl", "xtask"):
        files[f"{name}/Cargo.toml"] = PACKAGE.format(name)
        files[f"{name}/src/main.rs"] = f'fn main() {{ println!("this is {name}") }}'
    session = start(files, ".")
    session.exited()
    assert session.lines("stdout") == ["this is app"]


@pytest.mark.slow
def test_a_dotnet_server_logs_a_500_then_dies_with_a_cause(start):
    session = start(DOTNET, "--shell", ".")
    logged = eventually(lambda: session.call("get_crashes").data["crash"])
    assert (logged["origin"], logged["place"]) == ("logged", "Program.cs:8")
    session.call("send_input", input="")
    session.exited()
    text = crash_of(session, "Program.cs:7", '("no price", error); }').text
    assert "Caused by System.IndexOutOfRangeException" in text and untouched(session, DOTNET)


@pytest.mark.slow
def test_a_lone_cs_file_runs_under_debug_whether_or_not_netcoredbg_is_there(start):
    session = start({"app.cs": 'Console.WriteLine("up");\nThread.Sleep(-1);\n'}, "--debug", "--shell", "app.cs")
    session.printed("up", "stdout")
    absent = not session.sh("ls /opt").count("netcoredbg")
    assert ("netcoredbg is not installed" in session.text("debug_get_state")) == absent
