"""A trace says what a call did, where the language runs it in another order than it is written."""

import re

import pytest

from tests.support.commands import PATIENT, resume, stop_at

GO = {
    "go.mod": "module shop\ngo 1.23\n",
    "shop.go": """
        package shop
        import "slices"
        func Double(n int) (r int) {
        \tdefer func() { r *= 2 }()
        \treturn n
        }
        func Late(n int) int {
        \tdefer func() { n = 99 }()
        \treturn n
        }
        func Safe(n int) (r int) {
        \tdefer func() { recover() }()
        \treturn 10 / n
        }
        func Shadow(total int) int {
        \tn := 100
        \tfor n := 1; n < 3; n++ {
        \t\ttotal += n
        \t}
        \treturn total + n
        }
        func Sum(all []int) int {
        \ttotal := 0
        \tfor each := range slices.Values(all) {
        \t\ttotal += each
        \t}
        \treturn total
        }
    """,
    "shop_test.go": """
        package shop
        import "testing"
        func TestAll(t *testing.T) { t.Log(Double(4), Late(4), Safe(0), Shadow(0), Sum([]int{1, 5})) }
        func TestHang(t *testing.T) {
            never := make(chan int)
            <-never
        }
        func TestWrong(t *testing.T) {
            if got := Double(4); got != 9 {
                t.Error("wrong")
            }
        }
        func TestLogs(t *testing.T) {
            for n := range 3 {
                t.Log("case", n)
                if n == 1 { t.Errorf("bad %d", n) }
            }
        }
        func TestSilent(t *testing.T) {
            n := Double(1)
            t.Log("case", n)
            t.Fail()
        }
        func TestMap(t *testing.T) {
            cases := map[int]bool{}
            for n := range 500 { cases[n] = true }
            for n := range cases {
                t.Fatalf("bad %d", n)
            }
        }
        func TestSiblings(t *testing.T) {
            added := 0
            t.Run("add", func(t *testing.T) { added++ })
            t.Run("count", func(t *testing.T) {
                t.Log("counting"); t.Errorf("got %d", added)
            })
        }
        func TestIndex(t *testing.T) { t.Log([]int{1}[Double(1)]) }
        func Example() {
            // Output: 2
        }
    """,
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": """
        pub fn poll(next: fn() -> Option<u32>) -> u32 {
            let usual = 1;
            if let Some(message) = next() {
                return message;
            }
            usual
        }
        pub fn size(text: &str) -> usize {
            let text = text.trim();
            text.len()
        }
        #[test]
        fn kinds() {
            let (grid, words): ([[u8; 2]; 2], [&[u8]; 2]) = ([[1, 2], [3, 4]], [b"ab", b"cd"]);
            let (shared, wide, absent) = ([std::rc::Rc::new(5)], Some(7u128), None::<u128>);
            assert_eq!(size(" a "), grid.len() + words.len() - 3, "{shared:?} {wide:?} {absent:?}");
        }
        #[test]
        fn cells() {
            let (cell, done) = (std::rc::Rc::new(std::cell::RefCell::new(vec![1])), Ok::<(), u8>(()));
            let read = std::fs::read("/absent");
            let _ = std::panic::catch_unwind(|| panic!("expected"));
            assert!(cell.borrow().is_empty() && done.is_ok() && read.is_ok(), "not empty");
        }
        #[test]
        fn both() {
            assert_eq!(poll(|| None) + poll(|| Some(4)), 5);
        }
    """,
}


@pytest.fixture(scope="module")
def go(start_shared):
    return start_shared(GO, "--shell", "--debug", "--command", "sleep 3600")


@pytest.mark.parametrize(
    ("function", "told"),
    [
        ("Double", "  returned 8\n"),
        ("Late", "}  → n=99\n  returned 4\n"),
        ("Safe", "raised a panic, which its `recover()` may have ended"),
        ("Shadow", "total += n  → total=3\n"),
        ("Sum", "total += each  → total=6"),
    ],
)
def test_gos_deferred_calls_and_loops_over_functions(go, function, told):
    assert told in go.text("debug_trace", file="shop.go", function=function, calls=1, command="go test -run All .")


@pytest.mark.parametrize(
    ("command", "told"),
    [("go test -timeout 1s -run Hang .", "waits for `never`"), ("go test -run Wrong . | tail -1", "got = 8")],
)
def test_gos_own_timeout_and_a_pipe_that_drops_the_tests_name_have_evidence(go, command, told):
    assert told in go.text("exec_shell", command=command, timeout=PATIENT)


@pytest.mark.parametrize(
    ("test", "told"),
    [
        ("Logs", r"fails with bad 1 at shop_test.go:16(?s:.*)n = 1\n"),
        ("Logs -v", r"fails with bad 1 at shop_test.go:16"),
        ("Silent", r"fails with no message at shop_test.go:22(?s:.*)n = 2\n"),
        ("Map", r"fails with bad (\d+) (?s:.*) n = \1\n"),
        ("Siblings", r"count fails with got 1 at (?s:.*)added = 1\n"),
    ],
)
def test_a_go_tests_words_and_values_are_of_the_call_that_failed_it(go, test, told):
    assert re.search(told, go.text("exec_shell", command=f"go test -run {test}", timeout=PATIENT))


def test_an_example_that_prints_something_else_has_failed(go):
    found = go.call("diagnose", symptom="fails", command="go test -run Example").data
    assert found["finding"].startswith("Example fails with output '', not '2' at shop_test.go:39")


def test_a_go_tests_panic_has_its_words_at_the_stop(go):
    places = [{"file": "shop.go", "line": 8}]
    reply = go.text("exec_shell", command="go test -run Index", timeout=PATIENT, breakpoints=places)
    assert "panic: runtime error: index out of range [2] with length 1\n" in reply.partition("Paused")[2]
    resume(go)


def test_gos_standard_library_is_read_and_traced(go):
    assert "package slices" in go.text("read_file", path="slices/iter.go")
    traced = go.text("debug_trace", file="testing/match.go", function="splitRegexp", command="go test -run Wrong")
    assert 'splitRegexp(s="Wrong")' in traced


@pytest.fixture(scope="module")
def rust(start_shared):
    return start_shared(RUST, "--shell", "--debug", "--command", "sleep 3600")


def test_rusts_arrays_of_collections_and_its_widest_enums(rust):
    assert stop_at(rust, "cargo test --lib kinds", "src/lib.rs", 16) == {
        "grid": "[[1, 2], [3, 4]]",
        "words": '[b"ab", b"cd"]',
        "shared": "[5]",
        "wide": "Some(7)",
        "absent": "None",
    }
    resume(rust)


def test_a_test_of_rusts_fails_of_its_last_panic_and_its_cells_and_errors_are_read(rust):
    found = rust.call("exec_shell", command="cargo test --lib cells", timeout=PATIENT).data["evidence"]
    assert "not empty" in found["finding"] and "expected" not in str(found["suspects"])
    assert {each["name"]: each["value"] for each in found["suspects"][0]["locals"]} == {
        "cell": "[1]",
        "done": "Ok(())",
        "read": 'Err(Os { code: 2, message: "No such file or directory" })',
    }


def test_the_end_of_a_shadows_scope_is_no_change(rust):
    text = rust.text("debug_trace", file="src/lib.rs", function="size", calls=1, command="cargo test --lib kinds")
    assert '→ text="a"\n  10 text.len()\n' in text


def test_what_a_pattern_of_rusts_binds_is_shown_only_once_it_has_matched(rust):
    text = rust.text("debug_trace", file="src/lib.rs", function="poll", calls=2, command="cargo test --lib both")
    assert text.count("message=") == 1 and "message=4" in text.partition("Call 2")[2]
