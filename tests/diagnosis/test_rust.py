"""The ways in which Rust's tests and programs fail, in a workspace. Most of them print no place."""

import pytest

from tests.support.diagnoses import places

PACKAGE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
PROJECT = {
    "Cargo.toml": '[workspace]\nmembers = ["shop"]\nresolver = "2"\n',
    "shop/Cargo.toml": PACKAGE.format("shop"),
    "shop/src/lib.rs": """
        use std::{error::Error, fmt};
        #[derive(Default, PartialEq)]
        pub struct Price {
            pub cents: u32,
        }
        impl fmt::Debug for Price {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                write!(out, "{} cents", self.cents)
            }
        }
        pub fn cents(field: &str) -> Result<u32, Box<dyn Error>> {
            let cents: u32 = field.parse()?;
            Ok(cents)
        }
        pub fn total(row: &str) -> Result<u32, Box<dyn Error>> {
            let mut sum = 0;
            for field in row.split(',') {
                sum += cents(field)?;
            }
            Ok(sum)
        }
        pub fn price(cents: u32) -> Price {
            let mut price = Price::default();
            if cents > 100 {
                price.cents = cents / 10 * 10;
            }
            price
        }
        pub fn steps(left: i64) -> i64 {
            if left == 0 { 0 } else { 1 + steps(left - 2) }
        }
        pub fn peek(address: usize) -> u8 {
            unsafe { std::ptr::read_volatile(address as *const u8) }
        }
        pub enum Tree {
            Leaf(Option<String>),
            Both(&'static Tree, &'static Tree),
        }
        pub fn prune(tree: &Tree, raw: &[u8], name: Box<str>, sizes: Box<[u16]>) {
            assert!(matches!(tree, Tree::Leaf(_)), "{raw:?} {name} {sizes:?}");
        }
        /// ```
        /// assert_eq!(shop::double(3), 6);
        /// ```
        pub fn double(count: u32) -> u32 {
            count * count
        }
        pub fn dear(prices: &[u32], least: u32) -> usize {
            prices.iter()
                .filter(|price| **price > least - 1)
                .count()
        }
    """,
    "shop/src/main.rs": """
        fn main() -> Result<(), Box<dyn std::error::Error>> {
            let row = std::env::args().nth(1).unwrap_or("1".into());
            println!("{}", shop::total(&row)?);
            Ok(())
        }
    """,
    "shop/tests/all.rs": """
        use shop::*;
        #[test]
        fn returns_an_error() -> Result<(), Box<dyn std::error::Error>> {
            assert!(total("handled").is_err());
            total("1, 2")?;
            Ok(())
        }
        #[test]
        fn unwraps_an_error() {
            total("3,x").unwrap();
        }
        #[test]
        fn unwraps_another() {
            assert!(total("handled").is_err());
            "y".parse::<u8>().unwrap();
        }
        #[test]
        fn price_is_kept() {
            assert_eq!(price(255), Price { cents: 255 });
        }
        #[test]
        fn price_is_nothing() {
            assert!(price(5).cents == 0);
        }
        #[test]
        fn overflows() {
            steps(3);
        }
        #[test]
        fn segfaults() {
            peek(8);
        }
        #[test]
        fn has_a_vast_value() {
            let mut tree: &'static Tree = Box::leak(Box::new(Tree::Leaf(None)));
            for _ in 0..40 {
                tree = Box::leak(Box::new(Tree::Both(tree, tree)));
            }
            prune(tree, b"GET /\\r\\n", "oak".into(), Box::new([1, 2]));
        }
        #[test]
        fn makes_an_error() -> Result<(), String> {
            assert!(total("handled").is_err());
            Err("made here".into())
        }
        #[test]
        fn hangs() {
            std::thread::park();
        }
        struct Set { key: String }
        struct Point { x: u8 }
        enum Command { Set(Set), Get }
        enum Shape { Point(Point) }
        #[test]
        fn namesakes() {
            let (set, count) = (Command::Set(Set { key: "k".into() }), 2);
            let shape = Shape::Point(Point { x: 1 });
            panic!("no");
        }
        #[test]
        fn spawns() {
            assert!(std::process::Command::new("true").status().unwrap().success());
            assert!(std::panic::catch_unwind(|| panic!("{:?}", Price::default())).is_err());
            let threads: Vec<_> = (0..8).map(|_| std::thread::spawn(|| double(3))).collect();
            assert!(threads.into_iter().all(|each| each.join().unwrap() == 6));
        }
        #[test]
        fn counts_dear() {
            assert_eq!(dear(&[3, 9, 70], 70), 0);
        }
    """,
}


@pytest.fixture(scope="module")
def shop(start_shared):
    session = start_shared(PROJECT, "--shell", ".")
    session.sh("cargo test --no-run", timeout=600_000)
    return session


def fails(shop, command):
    return shop.call("diagnose", symptom="fails", command=command)


def evidence(shop, command):
    return shop.call("exec_shell", command=command, timeout=600_000)


@pytest.mark.parametrize(
    ("command", "field"),
    [("cargo test returns_an", '" 2"'), ("cargo test -q unwraps_an_", '"x"'), ("cargo -q run 4,z", '"z"')],
)
def test_an_error_is_traced_to_the_first_question_mark(shop, command, field):
    reply = fails(shop, command)
    assert places(reply.data)[0] == "shop/src/lib.rs:12" and "ParseIntError" in reply.data["finding"], reply.text
    assert f"field = {field}" in reply.text and "this `?` was the first to pass the error on" in reply.text
    assert reply.data["notes"][-1].startswith("The command exited") and "keep" not in reply.text


def test_an_error_that_was_handled_is_not_taken_for_the_failure(shop):
    assert places(fails(shop, "cargo test unwraps_another").data)[0] == "shop/tests/all.rs:15"
    assert "may have been handled" in fails(shop, "cargo test makes_an_error").data["suspects"][0]["note"]


def test_a_blamed_line_has_its_values_and_what_words_the_failure_is_not_blamed(shop):
    reply = fails(shop, "cargo test price")
    assert (
        reply.data["finding"].startswith("price_is_kept fails with") and places(reply.data)[0] == "shop/src/lib.rs:25"
    )
    assert "cents = 255" in reply.text and "Compared 1 failing with 1 passing run." in reply.text
    assert not {"shop/src/lib.rs:4", "shop/src/lib.rs:8"} & set(places(reply.data))


@pytest.mark.parametrize(
    ("test", "finding", "value"),
    [
        ("overflows", "overflows fails with stack overflow at shop/src/lib.rs:30.", "left = -"),
        ("segfaults", "segfaults fails with SIGSEGV at shop/src/lib.rs:33.", "address = 8"),
    ],
)
def test_a_signal_that_ends_all_tests_has_its_place(shop, test, finding, value):
    reply = fails(shop, f"cargo test -- {test} price_is_nothing")
    assert reply.data["finding"].startswith(finding) and value in reply.text, reply.text


def test_values_are_short_whatever_is_beneath_them(shop):
    reply = evidence(shop, "cargo test vast")
    values = {each["name"]: each["value"] for each in reply.data["evidence"]["suspects"][0]["locals"]}
    assert values.pop("tree").startswith("Both(Both(Both(Both(…), Both(…)), ")
    assert values == {"raw": r'b"GET /\r\n"', "name": '"oak"', "sizes": "[1, 2]"}


@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("cargo test returns_an", "shop/src/lib.rs:12"),
        ("cargo test overflows", "shop/src/lib.rs:30"),
        ("cargo test unwraps_another 2>&1 | tail -7", "shop/tests/all.rs:15"),
    ],
)
def test_a_failure_whose_place_is_not_printed_gets_it_unasked(shop, command, place):
    assert places(evidence(shop, command).data["evidence"])[0] == place


def test_a_closures_line_has_the_values_of_its_last_turn(shop):
    [closure] = [each for each in fails(shop, "cargo test dear").data["suspects"] if each["line"] == 50]
    assert {each["name"]: each["value"] for each in closure["locals"]} == {"price": "70", "least": "70"}


def test_lines_are_traced_in_threads_after_a_child_process_and_a_caught_panic(shop):
    reply = fails(shop, "cargo test spawns")
    [run] = shop.api.get(f"/sessions/{shop.id}/diagnoses/{reply.data['id']}")["runs"]
    [lines] = [lines for file, lines in run["lines"].items() if file.endswith("lib.rs")]
    assert 46 in lines and 8 not in lines and reply.data["unseen"] == []


def test_a_doctest_blames_the_library(shop):
    reply = fails(shop, "cargo test --doc")
    assert places(reply.data) == ["shop/src/lib.rs:46"] and "count = 3" in reply.text, reply.text


def test_a_test_that_hangs_is_told_without_its_runner(shop):
    reply = shop.call("diagnose", symptom="stuck", command="cargo test --test all hangs", seconds=2)
    assert places(reply.data) == ["shop/tests/all.rs:48"], reply.text


def test_a_variant_with_the_name_of_its_struct_costs_no_other_value(shop):
    reply = fails(shop, "cargo test namesakes")
    assert 'set = Set { key: "k" }' in reply.text and "count = 2" in reply.text, reply.text
    assert "1 more = <LLDB cannot read the type>" in reply.text, "no symbol names `Point`"


def test_what_cannot_be_measured_is_said(shop):
    assert fails(shop, "cargo test price_is_nothing").data["finding"] == "No failure was reported."
    assert "no debug information" in fails(shop, "cargo test --release price").data["unseen"][0]
