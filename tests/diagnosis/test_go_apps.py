"""A running Go app is measured alike with and without the session's debugger."""

import pytest

from reflexbox.errors import Problem
from tests.support.commands import PATIENT
from tests.support.diagnoses import places

FILES = {
    "go.mod": "module example.com/shop\n\ngo 1.23\n",
    "main.go": """
        package main

        import ("errors"; "fmt"; "net/http"; "os"; "os/signal"; "sync"; "syscall"; "time")

        var ErrGone = errors.New("gone")
        var pages [][]byte
        var mu sync.Mutex

        func load(id string) error {
            return fmt.Errorf("load %s: %v", id, ErrGone)
        }
        func start(jobs chan int) {
            mu.Lock()
            defer mu.Unlock()
            go take(jobs)
        }
        func take(jobs chan int) { <-jobs }

        func main() {
            http.HandleFunc("/order", func(w http.ResponseWriter, r *http.Request) {
                if load(r.URL.RawQuery) != nil {
                    http.Error(w, "sorry", 500)
                }
            })
            http.HandleFunc("/die", func(w http.ResponseWriter, r *http.Request) {
                _ = pages[len(r.URL.RawQuery)*1000]
            })
            http.HandleFunc("/nap", func(http.ResponseWriter, *http.Request) {
                time.Sleep(time.Second)
            })
            http.HandleFunc("/keep/", func(http.ResponseWriter, *http.Request) {
                pages = append(pages, make([]byte, 100_000))
            })
            http.HandleFunc("/hush", func(w http.ResponseWriter, r *http.Request) {
                defer func() { recover(); w.WriteHeader(500) }()
                var seen map[string]int
                seen["a"]++
            })
            http.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
                line, _, _ := w.(http.Hijacker).Hijack()
                go func() {
                    for _, err := line.Read(make([]byte, 9)); err == nil; _, err = line.Read(make([]byte, 9)) {
                        time.Sleep(2 * time.Second)
                    }
                }()
            })
            http.HandleFunc("/end", func(http.ResponseWriter, *http.Request) { go panic("the end") })
            http.HandleFunc("/flood", func(w http.ResponseWriter, _ *http.Request) { w.Write(make([]byte, 5e7)) })
            start(make(chan int))
            http.ListenAndServe("127.0.0.1:8000", nil)
        }
        func init() {
            asked := make(chan os.Signal, 1)
            signal.Notify(asked, syscall.SIGTERM)
            go func() { <-asked; time.Sleep(200 * time.Millisecond); fmt.Println("saved"); os.Exit(0) }()
        }
    """,
    "clock/main.go": """
        package main

        import "time"

        func main() { time.Sleep(time.Hour) }
    """,
    "load_windows.go": """
        package main

        func init() { ErrGone = nil }
    """,
    "main_test.go": """
        package main

        import ("fmt"; "testing"; "time")

        type Shape interface{}
        type Item struct{ At time.Time }
        type Cart struct{ A, B, C, D, E chan int; open bool }
        var Limit = 7

        func TestValues(t *testing.T) {
            var hook func()
            var shape Shape = (*Item)(nil)
            items := []*Item{{time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)}}
            ttl, err, ready := 90*time.Second, fmt.Errorf("load: %w", ErrGone), make(chan int)
            cart := Cart{ready, ready, ready, ready, ready, true}
            if cart.open {
                t.Errorf("%d", Limit+len([]any{hook, shape, items, ttl, err}))
            }
        }
    """,
}
STARTS = {"plain": ["."], "debugged": ["--debug", "."], "by a command": ["--debug", "--command", "go run ."]}
STARTS["beside another"] = ["--debug", "--command", "go run ./clock & go run ."]


@pytest.fixture(scope="module", params=STARTS)
def shop(start_shared, request):
    session = start_shared(FILES, "--shell", *STARTS[request.param])
    session.call("wait_for", port=8000, timeout=PATIENT)
    return session


def diagnose(shop, symptom, path):
    return shop.call("diagnose", symptom=symptom, command=f"curl -s 'localhost:8000/{path}'")


def values(suspect):
    return {each["name"]: each["value"] for each in suspect["locals"]}


def test_a_500_that_printed_nothing_is_traced_to_its_error(shop):
    assert "give `diagnose` this request" in shop.text("http_request", url="/order?7")
    found = diagnose(shop, "fails", "order?7").data
    assert found["finding"] == "It fails with status: 500 at main.go:22, after an error at main.go:10."
    assert values(found["suspects"][0])["ErrGone"] == 'error("gone")'
    assert not any("windows" in each for each in places(found))


def test_a_panic_that_the_server_recovers_has_its_words_and_its_values(shop):
    found = diagnose(shop, "fails", "die?ab").data
    assert "index out of range [2000]" in found["finding"] and places(found)[0] == "main.go:26"
    assert "pages" in values(found["suspects"][0])
    assert "pages =" not in shop.text("get_crashes")


def test_a_panic_that_the_app_hushes_up_has_its_words(shop):
    found = diagnose(shop, "fails", "hush").data
    assert found["finding"] == "It fails with panic: assignment to entry in nil map at main.go:37."


def test_waiting_for_a_clients_next_word_is_not_slow(shop):
    """The nap is longer than the gap between samples, which grows on a busy machine."""
    talk = r"exec 3<>/dev/tcp/127.0.0.1/8000; printf 'GET /echo HTTP/1.0\r\n\r\n' >&3; "
    reply = shop.call("diagnose", symptom="slow", command=talk + "sleep 4; echo >&3; sleep 2")
    assert places(reply.data)[0] == "main.go:43"


def test_its_time_and_its_growth_are_measured(shop):
    assert places(diagnose(shop, "slow", "nap").data)[0] == "main.go:29"
    assert places(diagnose(shop, "growing", "keep/[1-30]").data)[0] == "main.go:32"
    assert shop.call("get_process_state").data["state"] == "running"


def test_a_goroutine_does_not_hold_the_lock_of_the_one_that_started_it(shop):
    reply = shop.text("diagnose", symptom="stuck")
    assert "waits for `jobs`" in reply and "holds" not in reply


def test_a_write_that_nobody_reads_comes_first(shop):
    deaf = r"exec 3<>/dev/tcp/127.0.0.1/8000; printf 'GET /flood HTTP/1.0\r\n\r\n' >&3; sleep 60"
    [first, *_] = shop.call("diagnose", symptom="stuck", command=deaf, seconds=3).data["suspects"]
    assert first["line"] == 48 and "waits for the other end to read" in first["note"]


def test_its_handler_runs_when_it_is_stopped(shop):
    shop.call("restart_process")
    assert "saved" in shop.text("get_output_logs")
    shop.call("wait_for", port=8000, timeout=PATIENT)


def test_breakpoints_are_passed_over_during_a_diagnosis_and_stop_it_afterwards(start):
    shop = start(FILES, "--shell", "--debug", ".")
    shop.call("wait_for", port=8000, timeout=PATIENT)
    shop.call("debug_set_breakpoint", file="main.go", line=29)
    assert places(diagnose(shop, "slow", "nap").data)[0] == "main.go:29"
    assert "Paused (breakpoint bp1)" in shop.text("http_request", url="/nap")
    with pytest.raises(Problem, match="has paused the app"):
        shop.call("diagnose", symptom="slow")
    shop.call("debug_resume", wait=0)

    ended = shop.call("diagnose", symptom="growing", command="curl -s localhost:8000/end; sleep 1").data["finding"]
    assert ended.startswith("The app exited with code 2 meanwhile. It fails with panic: the end at main.go:47.")

    failed = shop.call("exec_shell", command="go test .", timeout=PATIENT).data["evidence"]["suspects"][0]
    expected = {"hook": "nil", "ttl": "90s", "err": 'error("load: gone")'}
    assert (
        values(failed).items() >= (expected | {"shape": "*shop.Item(nil)", "Limit": "7", "cart.open": "true"}).items()
    )
    assert values(failed)["items"] == "[{At: 2024-03-01T12:00:00Z}]"
    stop = {"file": "main_test.go", "line": 17}
    stopped = shop.text("exec_shell", command="go test .", timeout=PATIENT, breakpoints=[stop])
    assert all(f"{name} = {value}\n" in stopped for name, value in expected.items()), stopped
    assert "items = [*Item{At: 2024-03-01T12:00:00Z}]\n" in stopped and "  t = " not in stopped
