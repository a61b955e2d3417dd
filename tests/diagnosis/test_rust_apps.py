"""A running Rust app is measured alike with and without the session's debugger."""

import pytest

from tests.support.commands import PATIENT
from tests.support.diagnoses import places

FILES = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/main.rs": """
        use std::{collections::VecDeque, io::{BufRead, BufReader, Write}, sync::atomic::AtomicBool};
        use std::{net::TcpListener, sync::Mutex, thread, time::Duration};
        static PAGES: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
        static TILL: Mutex<u32> = Mutex::new(0);
        fn serve(path: &str) {
            match path {
                "/nap" => nap(vec![2]),
                "/keep" => PAGES.lock().unwrap().push(vec![1; 1_000_000]),
                "/twice" => {
                    let (queue, open) = (VecDeque::from([7, 8]), AtomicBool::new(true));
                    let first = TILL.lock().unwrap();
                    let second = TILL.lock().unwrap();
                    println!("{first} {second} {queue:?} {open:?}");
                }
                "/end" => std::process::exit(3),
                _ => println!("served {path}"),
            }
        }
        fn nap(seconds: Vec<u64>) {
            thread::sleep(Duration::from_secs(seconds[0]));
        }
        fn main() {
            for mut line in TcpListener::bind("127.0.0.1:8000").unwrap().incoming().flatten() {
                thread::spawn(move || {
                    let head = BufReader::new(&line).lines().next().unwrap().unwrap();
                    serve(head.split([' ', '?']).nth(1).unwrap());
                    line.write_all(b"HTTP/1.0 200 OK\\r\\nContent-Length: 0\\r\\n\\r\\n").unwrap();
                });
            }
        }
    """,
}
STARTS = {"plain": ["."], "debugged": ["--debug", "."], "by a command": ["--debug", "--command", "cargo run"]}


@pytest.mark.parametrize("way", STARTS)
def test_each_symptom_is_measured_and_the_app_is_left_as_it_was(start, way):
    shop = start(FILES, "--shell", *STARTS[way])
    shop.call("wait_for", port=8000, timeout=PATIENT)

    def diagnose(symptom, path, **more):
        return shop.call("diagnose", symptom=symptom, command=f"curl -s 'localhost:8000/{path}'", **more).data

    if way != "plain":
        shop.call("debug_set_breakpoint", file="src/main.rs", line=20)
    assert places(diagnose("slow", "nap"))[0] == "src/main.rs:20"
    [grown, *_] = diagnose("growing", "keep?[1-20]")["suspects"]
    assert grown["line"] == 8 and grown["note"].startswith("made 20.")
    deadlock = shop.call("http_request", url="/twice", timeout=500).data["evidence"]
    assert deadlock["finding"].startswith("Deadlock") and places(deadlock)[0] == "src/main.rs:12"
    values = {each["name"]: each["value"] for each in deadlock["suspects"][0]["locals"]}
    assert (values["queue"], values["open"]) == ("[7, 8]", "true")
    assert shop.call("http_request", url="/other").data["status"] == 200
    shop.call("wait_for", pattern="served /other")
    if way != "plain":
        stop = shop.text("http_request", url="/nap")
        assert "Paused (breakpoint bp1)" in stop and "seconds = [2]" in stop
        shop.call("debug_resume", wait=0)
    assert diagnose("slow", "end")["finding"].startswith("The app exited with code 3 meanwhile.")
