"""Goroutines and channels that look alike to the runtime or to a pattern, and are not."""

import pytest

from tests.support.commands import PATIENT
from tests.support.diagnoses import places

FILES = {
    "go.mod": "module example.com/mill\n\ngo 1.23\n",
    "main.go": """
        package main

        import ("net/http"; "time")

        // Each of these waits, or spins.
        func work(jobs chan int) {
            for range jobs {
            }
        }
        func fetch() {
            out := make(chan string)
            go func() {
                out <- "late"
            }()
        }
        func rest() { time.Sleep(time.Hour) }
        func doze() { time.Sleep(time.Hour) }
        func spin() {
            for n := 1; n > 0; n++ {
            }
        }
        func main() {
            go work(make(chan int))
            http.HandleFunc("/fetch", func(http.ResponseWriter, *http.Request) { fetch() })
            http.HandleFunc("/rest", func(_ http.ResponseWriter, r *http.Request) {
                go func() { map[bool]func(){true: rest, false: doze}[len(r.URL.RawQuery) > 1]() }()
            })
            http.HandleFunc("/spin", func(http.ResponseWriter, *http.Request) { spin() })
            http.ListenAndServe("127.0.0.1:8000", nil)
        }
    """,
    "main_test.go": 'package main\nimport ("testing"; "time")\n'
    + "func TestFirst(t *testing.T) { time.Sleep(time.Second) }\n"
    + "".join(f"func Test{number}(t *testing.T) {{ t.Parallel() }}\n" for number in range(9))
    + "func TestLast(t *testing.T) { time.Sleep(time.Hour) }\n",
}


@pytest.fixture(scope="module")
def mill(start_shared):
    session = start_shared(FILES, "--shell", "--debug", ".")
    session.call("wait_for", port=8000, timeout=PATIENT)
    return session


def test_only_a_local_channels_own_lines_are_named_for_its_leak(mill):
    reply = mill.call("diagnose", symptom="growing", command="curl -s 'localhost:8000/fetch?[1-30]'")
    assert "30 more goroutines waiting at main.go:13" in reply.text
    assert not any(words in reply.text for words in ("range jobs", "should start", "warming up"))


def test_those_that_sleep_at_two_lines_are_counted_apart(mill):
    reply = mill.call("diagnose", symptom="growing", command="curl -s 'localhost:8000/rest?[0-15]'")
    notes = {each["line"]: each["note"] for each in reply.data["suspects"]}
    assert notes[17].startswith("10 more goroutines") and notes[16].startswith("6 more goroutines")


def test_tests_that_wait_for_their_turn_are_no_leak_and_not_slow(mill):
    assert "goroutines waiting" not in mill.text("diagnose", symptom="growing", command="go test .", seconds=4)
    assert places(mill.call("diagnose", symptom="slow", command="go test .", seconds=4).data)[0] == "main_test.go:13"


def test_a_busy_goroutine_is_paused_before_idle_ones(mill):
    mill.call("http_request", url="/spin", timeout=500)
    assert mill.text("debug_pause").startswith("Paused (pause) in main.spin")
    mill.call("debug_resume", wait=0)
