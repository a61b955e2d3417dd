"""Go and Rust, which are measured from outside."""

from pathlib import Path

import pytest

from reflexbox.errors import Problem
from tests.support.diagnoses import places
from tests.support.machine import START_MS

BUGS = Path(__file__).parents[2] / "benchmarks/bugs"
GO = {
    "go.mod": "module example.com/shop\n\ngo 1.22\n",
    "main.go": """
        package main

        import (
            "net/http"
            "sync"
            "time"
        )

        var stock sync.Mutex
        var pages [][]byte

        func sell(sold chan int) {
            stock.Lock()
            sold <- 1
        }

        func rate(gold bool) int {
            if gold {
                return 3
            }
            return 1
        }

        func main() {
            http.HandleFunc("/sell", func(http.ResponseWriter, *http.Request) {
                sell(make(chan int))
            })
            http.HandleFunc("/nap", func(http.ResponseWriter, *http.Request) {
                time.Sleep(time.Second)
            })
            http.HandleFunc("/keep/", func(http.ResponseWriter, *http.Request) {
                pages = append(pages, make([]byte, 100_000))
            })
            http.HandleFunc("/die", func(http.ResponseWriter, *http.Request) {
                _ = pages[1000]
            })
            http.ListenAndServe("127.0.0.1:8000", nil)
        }
    """,
    "panics/main.go": """
        package main

        import "os"

        func limit(name string) *int {
            if name == "tin" {
                return nil
            }
            return new(int)
        }
        func main() { println(*limit(os.Args[1])) }
    """,
    "reader/main.go": """
        package main
        import "time"
        type Stream struct{ ready, closed chan []byte }

        func (s *Stream) Read(room []byte) int {
            select {
            case data := <-s.ready:
                return copy(room, data)
            case <-s.closed:
                return 0
            }
        }

        func main() {
            time.AfterFunc(time.Hour, func() {})
            new(Stream).Read([]byte{})
        }
    """,
    "crew/main.go": """
        package main
        import ("sync"; "time")
        func work(job int, group *sync.WaitGroup, results chan int) {
            if job < 0 {
                return
            }
            if job == 2 {
                return
            }
            results <- job
            group.Done()
        }
        func main() {
            time.AfterFunc(time.Hour, func() {})
            var group sync.WaitGroup
            results := make(chan int, 5)
            for job := range 4 {
                group.Add(1)
                work(job, &group, results)
            }
            group.Wait()
            close(results)
        }
    """,
    "tidy/tidy.go": """
        package tidy
        var closed = make(chan int)
        func Read() { <-closed }
        func Close() {
            close(closed)
        }
    """,
    "tidy/tidy_test.go": """
        package tidy
        import ("testing"; "time")
        func TestRead(t *testing.T) {
            defer Close()
            go Read()
            select {
            case <-time.After(time.Second):
                t.Fatal("late")
            }
        }
    """,
    "late/late_test.go": """
        package late
        import ("sync"; "testing"; "time")
        func TestFinishes(t *testing.T) {
            var group sync.WaitGroup
            done := make(chan bool)
            group.Add(1)
            go func() {
                group.Wait()
                close(done)
            }()
            select {
            case <-done:
            case <-time.After(time.Second):
                t.Fatal("too late")
            }
        }
    """,
    "main_test.go": """
        package main

        import "testing"

        func TestPlain(t *testing.T) { rate(false) }
        func TestGold(t *testing.T) {
            if got, want := rate(true), map[string][]int{"gold": {2}}; got != want["gold"][0] {
                t.Error("too much")
            }
        }
        func TestSell(t *testing.T) {
            if !testing.Short() {
                sell(make(chan int))
            }
        }
    """,
}


def test_go(start):
    shop = start(GO, "--shell", ".")
    pid = shop.call("wait_for", port=8000, timeout=600_000).data["app"]["pid"]
    assert places(shop.call("diagnose", symptom="slow", command="curl localhost:8000/nap").data)[0] == "main.go:29"
    reply = shop.call("diagnose", symptom="growing", command="curl 'localhost:8000/keep/[1-20]'")
    assert places(reply.data) == ["main.go:32"] and "`main.pages` ([][]uint8) keeps 20 more" in reply.text
    reply = shop.call("diagnose", symptom="stuck", command="curl -m 0.3 localhost:8000/sell localhost:8000/sell")
    assert reply.data["finding"].endswith("at main.go:14, while it holds `stock`, which 1 more wait for."), reply
    with pytest.raises(Problem, match=r"index out of range \[1000\] with length 20 at main.go:35"):
        shop.call("http_request", url="/die")
    assert shop.call("get_process_state").data["pid"] == pid

    reply = shop.call("diagnose", symptom="fails", command="go test -short")
    assert places(reply.data) == ["main.go:19", "main.go:18", "main_test.go:8"] and "got = 3" in reply.text
    assert reply.data["suspects"][0]["locals"][0]["value"] == "true", "the blamed line has its values"
    reply = shop.call("diagnose", symptom="fails", command="go test -run 'Gold|Plain|Sell' -skip Sell")
    assert "Compared 1 failing with 1 passing run." in reply.text and reply.data["unseen"] == []
    reply = shop.call("diagnose", symptom="fails", command="go test -run Sell -timeout 3s")
    assert "test timed out" in reply.data["finding"] and places(reply.data)[0] == "main.go:14", reply.text
    reply = shop.call("exec_shell", command="go test -short 2>&1 | tail", timeout=600_000)
    assert places(reply.data["evidence"]) == ["main_test.go:8"] and 'want = {"gold": [2]}' in reply.text
    assert shop.call("exec_shell", command="echo >> runs; go test -short", timeout=600_000).data["evidence"] is None
    assert shop.sh("wc -l < runs") == "1\n", "a command that does more than test is never repeated"
    reply = shop.call("diagnose", symptom="fails", command="go run ./panics tin", passing="go run ./panics gold")
    assert places(reply.data)[1] == "panics/main.go:7" and "1 of 1 failing, 0 of 1 passing" in reply.text
    reply = shop.call("diagnose", symptom="stuck", command="go run ./reader", seconds=2)
    assert "waits for one of `s.ready`, `s.closed` at reader/main.go:6" in reply.text and "room = []" in reply.text
    reply = shop.call("diagnose", symptom="stuck", command="go run ./crew", seconds=2)
    assert places(reply.data)[0] == "crew/main.go:8" and "crew/main.go:5" not in places(reply.data)
    assert "it ran once" in reply.text and "ran 3 times, and yet did not end the wait" in reply.text
    assert "group = WaitGroup (1 not done)" in reply.text and "results = chan int (3 of 5 queued)" in reply.text
    [run] = shop.api.get(f"/sessions/{shop.id}/diagnoses/{reply.data['id']}")["runs"]
    times = dict(zip(run["lines"]["crew/main.go"], run["times"]["crew/main.go"], strict=True))
    assert [times.get(line) for line in (3, 4, 5, 7, 8, 10, 11, 21, 22)] == [None, 4, None, 4, 1, 3, 3, 1, None]
    waits = "go run ./reader & until pgrep -x reader; do sleep 0.1; done; timeout 3 sleep 9; pkill -x reader"
    reply = shop.call("exec_shell", command=waits, timeout=600_000)
    assert places(reply.data["evidence"])[0] == "reader/main.go:6" and reply.data["exit_code"] == 0
    for tool, more in ("diagnose", {"symptom": "fails"}), ("exec_shell", {"timeout": 600_000}):
        reply = shop.text(tool, command="go test ./late", **more)
        assert "It had given up waiting." in reply and "waits for `group` (WaitGroup) at late/late_test.go:8" in reply
    reply = shop.text("diagnose", symptom="fails", command="go test ./tidy")
    assert "would end the wait for `closed`, and never ran" in reply, "it ran only once the test had failed"
    reply = shop.text("diagnose", symptom="fails", command="cd ~; echo 'package main; var a = b' >a.go; go run a.go")
    assert "It did not build:\n./a.go:1:" in reply and reply.endswith("undefined: b")
    shop.sh("go test -c -o ~/tests", timeout=600_000)
    stuck = shop.call("exec_shell", command="~/tests", timeout=START_MS).data["evidence"]
    assert places(stuck)[0] == "main_test.go:13" and "main.go:14" in stuck["finding"]


def test_rust(start):
    project = BUGS / "rust-stuck-stock/project"
    files = {str(path.relative_to(project)): path.read_bytes() for path in project.rglob("*.*")}
    files["src/main.rs"] += b"#[test]\nfn counts() {\n    let left = vec![1, 2];\n    assert!(left.is_empty());\n}\n"
    shop = start(files, "--shell", ".")
    shop.sh("until pgrep -x stock; do sleep 0.1; done; sleep 0.5", timeout=600_000)
    stuck = shop.text("diagnose", symptom="stuck")
    assert "Shop::refund holds `self.ledger` and waits for `self.stock`" in stuck and "self = Shop {" in stuck
    program = """fn main() { let mut kept = vec![]; loop {
        kept.push(String::from("x").repeat(100_000));
        std::thread::sleep(std::time::Duration::from_millis(50)); } }"""
    shop.sh(f"cat > grow.rs <<'END'\n{program}\nEND\nrustc -g grow.rs -o ~/grow", timeout=600_000)
    assert places(shop.call("diagnose", symptom="growing", command="~/grow", seconds=6).data)[0] == "grow.rs:2"
    assert "waiting at grow.rs:3" in shop.text("diagnose", symptom="slow", command="~/grow", seconds=6)
    assert "left = [1, 2]" in shop.text("prove_fix", command="cargo test", runs=1)


TOKIO = {
    "Cargo.toml": """
        [package]
        name = "shop"
        version = "0.1.0"
        edition = "2021"
        [dependencies]
        tokio = { version = "1", features = ["rt", "sync"] }
    """,
    "src/main.rs": """
        use tokio::sync::Mutex;
        async fn count(stock: &Mutex<Vec<u32>>) -> usize {
            stock.lock().await.len()
        }
        async fn add(stock: Mutex<Vec<u32>>) {
            let mut guard = stock.lock().await;
            println!("adding");
            guard.push(count(&stock).await as u32);
        }
        fn main() {
            let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
            runtime.block_on(runtime.spawn(add(Mutex::default()))).unwrap();
        }
        fn rate(tier: &str) -> u32 {
            if tier == "gold" {
                return 3;
            }
            1
        }
        #[test]
        fn plain() {
            assert_eq!(rate("tin"), 1);
        }
        #[test]
        fn gold() {
            let tiers = vec![Some(String::from("gold"))];
            assert_eq!(rate(tiers[0].as_ref().unwrap()), 2);
        }
    """,
}


@pytest.mark.parametrize("flags", [[], ["--debug"]], ids=["plain", "debugged"])
def test_rusts_tasks_and_tests(start, flags):
    shop = start(TOKIO, "--shell", *flags, ".")
    shop.sh("until pgrep -x shop; do sleep 0.1; done", timeout=600_000)
    shop.printed("adding")
    reply = shop.call("diagnose", symptom="stuck")
    assert reply.data["finding"] == "Deadlock: shop::count holds `stock` and waits for `stock`."
    assert reply.data["suspects"][0]["callers"] == ["src/main.rs:8"]
    assert places(reply.data)[:3] == ["src/main.rs:3", "src/main.rs:8", "src/main.rs:6"]
    reply = shop.call("diagnose", symptom="fails", command="cargo test")
    assert places(reply.data)[0] == "src/main.rs:16" and "Compared 1 failing with 1 passing run." in reply.text
    assert 'tiers = [Some("gold")]' in shop.text("exec_shell", command="cargo test", timeout=600_000)


RACE = {
    "go.mod": "module shop\ngo 1.22\n",
    "stock.go": """
        package shop
        func Add(count *int, more int) {
            *count += more
        }
        func Empty(count *int) bool {
            return *count == 0
        }
    """,
    "stock_test.go": """
        package shop
        import ("testing"; "time")
        func TestBoth(t *testing.T) {
            count := 0
            go Add(&count, 7)
            time.Sleep(100 * time.Millisecond)
            Empty(&count)
        }
    """,
}


def test_a_data_race_has_both_its_lines(start):
    session = start(RACE, "--shell", "--toolchain", "go", "--command", "sleep 3600")
    reply = session.call("diagnose", symptom="fails", command="go test -race")
    assert reply.data["finding"].startswith("It fails with data race: a ")
    assert sorted(places(reply.data)) == ["stock.go:3", "stock.go:6"] and "more = 7" in reply.text
