"""A trace says what a call did, where the language runs it in another order than it is written."""

import pytest

from tests.support.commands import PATIENT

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
        func TestAll(t *testing.T) { t.Log(Double(4), Late(4), Safe(0), Sum([]int{1, 5})) }
        func TestHang(t *testing.T) {
            never := make(chan int)
            <-never
        }
        func TestWrong(t *testing.T) {
            if got := Double(4); got != 9 {
                t.Error("wrong")
            }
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


def test_what_a_pattern_of_rusts_binds_is_shown_only_once_it_has_matched(start):
    shop = start(RUST, "--shell", "--debug", "--command", "sleep 3600")
    text = shop.text("debug_trace", file="src/lib.rs", function="poll", calls=2, command="cargo test --lib")
    assert text.count("message=") == 1 and "message=4" in text.partition("Call 2")[2]
