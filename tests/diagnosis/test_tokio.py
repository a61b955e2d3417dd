"""A server on Tokio's threads, whose functions return at each await and go on elsewhere."""

import pytest

from tests.support.commands import PATIENT
from tests.support.diagnoses import places

FILES = {
    "Cargo.toml": """
        [package]
        name = "shop"
        version = "0.1.0"
        edition = "2021"
        [dependencies]
        tokio = { version = "1", features = ["rt-multi-thread", "macros", "net", "time", "sync", "io-util"] }
    """,
    "src/main.rs": """
        use std::{sync::Mutex, time::Duration};
        use tokio::{io::{AsyncReadExt, AsyncWriteExt}, net::TcpListener, sync::Semaphore};
        static PAGES: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
        async fn fetch(millis: u64) -> u64 {
            tokio::time::sleep(Duration::from_millis(millis)).await;
            millis + 1
        }
        async fn steps(id: u64) -> u64 {
            let first = fetch(id).await;
            let words = vec![String::from("bob")];
            let count = consume(words);
            first + count
        }
        fn consume(words: Vec<String>) -> u64 { words.len() as u64 }
        async fn permit(seats: &Semaphore) {
            tokio::select! {
                _ = std::future::pending::<()>() => {}
                _ = seats.acquire() => {}
            }
        }
        fn keep() {
            let page = vec![1u8; 10_000];
            PAGES.lock().unwrap().push(page);
        }
        async fn serve(request: &str) {
            match request.split(' ').nth(1).unwrap() {
                "/steps" => drop(tokio::join!(steps(50), steps(5))),
                "/nap" => drop(fetch(3000).await),
                "/keep" => (0..200).for_each(|_| keep()),
                "/permit" => permit(&Semaphore::new(0)).await,
                "/note" => note(&Default::default()).await, _ => while !request.is_empty() {},
            }
        }
        #[tokio::main(worker_threads = 2)]
        async fn main() {
            let listener = TcpListener::bind("127.0.0.1:8000").await.unwrap();
            while let Ok((mut line, _)) = listener.accept().await {
                tokio::spawn(async move {
                    let mut head = [0; 1000];
                    let size = line.read(&mut head).await.unwrap();
                    serve(std::str::from_utf8(&head[..size]).unwrap()).await;
                    line.write_all(b"HTTP/1.0 200 OK\\r\\nContent-Length: 0\\r\\n\\r\\n").await.unwrap();
                });
            }
        }
        async fn note(book: &tokio::sync::Mutex<Vec<u32>>) {
            let mut pages = book.lock().await;
            pages.push(7);
            drop(pages);
        }
    """,
}


@pytest.fixture(scope="module")
def shop(start_shared):
    session = start_shared(FILES, "--shell", "--debug", ".")
    session.call("wait_for", port=8000, timeout=600_000)
    return session


def test_a_step_over_an_await_ends_in_the_same_call(shop):
    shop.call("debug_set_breakpoint", file="src/main.rs", line=9, condition="id == 50")
    assert "Paused (breakpoint" in shop.text("http_request", url="/steps")
    stepped = shop.text("debug_step_over", wait=PATIENT)
    assert "Paused (step)" in stepped and "at src/main.rs:10" in stepped and "first = 51" in stepped
    shop.call("debug_remove_breakpoint", breakpointId="bp1")
    shop.call("debug_resume", wait=0)


def test_a_trace_goes_through_an_await_and_shows_no_value_that_has_moved(shop):
    shop.call("debug_trace", file="src/main.rs", function="steps", condition="id == 50", calls=1, wait=0)
    traced = shop.text("http_request", url="/steps") + shop.text("exec_shell", command="true")
    assert "→ first=51" in traced and "words=<moved at line 11>" in traced and "returned Ready(52)" in traced
    assert traced.count("id=") == 1, "the other call has overwritten its copy on the stack"


def test_an_expression_reads_through_tokios_lock_and_its_guard(shop):
    number = shop.call("debug_set_breakpoint", file="src/main.rs", line=49).data["id"]
    assert "Paused (breakpoint" in shop.text("http_request", url="/note")
    assert shop.text("debug_evaluate", expression="pages[0] + book.len() as u32") == "8"
    shop.call("debug_remove_breakpoint", breakpointId=number)
    shop.call("debug_resume", wait=0)


def test_it_goes_on_serving_during_a_step_of_its_idle_main_thread(shop):
    assert "Paused (pause)" in shop.text("debug_pause")
    assert "is running" in shop.text("debug_step_over", wait=1000)
    assert shop.text("http_request", url="/steps").startswith("200")
    slow = shop.call("diagnose", symptom="slow", command="curl -s localhost:8000/nap")
    assert places(slow.data)[:1] == ["src/main.rs:5"], slow.text


def test_the_time_of_an_await_and_the_growth_of_a_workers_heap_are_seen(shop):
    slow = shop.call("diagnose", symptom="slow", command="curl -s localhost:8000/nap").data
    assert places(slow)[0] == "src/main.rs:5"
    [grown, *_] = shop.call("diagnose", symptom="growing", command="curl -s localhost:8000/keep").data["suspects"]
    assert grown["line"] == 22 and grown["note"].startswith(("made 1.9 MB", "made 2.0 MB"))


def test_a_wait_inside_a_select_is_named(shop):
    found = shop.call("http_request", url="/permit", timeout=500).data["evidence"]
    assert "waits for a permit of a Semaphore at src/main.rs:16" in found["finding"]


def test_a_pause_takes_the_worker_that_computes(shop):
    assert shop.call("http_request", url="/spin", timeout=500).data["evidence"]["finding"].startswith("Busy")
    assert "at src/main.rs:31" in shop.text("debug_pause").partition("\n")[0]
