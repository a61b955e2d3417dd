"""Rust under the debugger: its values, its expressions and its results."""

import pytest

from reflexbox.errors import Problem
from tests.support.commands import PATIENT, resume, stop_at

MANIFEST = {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'}
SHOP = """
    #![allow(unused)]
    use std::{collections::*, mem::MaybeUninit, rc::Rc, sync::{Arc, Mutex}};
    #[derive(Clone)] struct Item { name: String, cents: u32, tag: Option<String> }
    struct Id(u32, u8);
    enum Size { Small, Large }
    struct Cart { items: Vec<Item>, by: HashMap<String, i32>, id: Id, first: Rc<Item>, seen: Arc<Mutex<Vec<u8>>>,
        sorted: BTreeMap<String, u8>, tags: BTreeSet<u8>, note: String, spare: MaybeUninit<u8> } impl Cart {
        fn total(&self, word: &str, from: &[u32], size: Size) -> Option<u32> {
            let mut sum = 0;
            for item in &self.items {
                sum += item.cents;
            }
            u32::checked_add(sum, from[0])
        }
    }
    fn main() {
        let tea = Item { name: "tea".into(), cents: 5, tag: Some("hot".into()) };
        let items = vec![tea.clone(), Item { name: "jam".into(), cents: 7, tag: None }];
        let (by, seen) = (HashMap::from([("a".into(), -7)]), Arc::new(Mutex::new(vec![1, 2])));
        let (sorted, tags) = ((0..200).map(|n| (format!("k{n}"), n)).collect(), BTreeSet::from([2, 1]));
        let (note, spare) = (String::from("a\\n\\"b\\""), MaybeUninit::new(9));
        let cart = Cart { items, by, id: Id(4, 2), first: Rc::new(tea), seen, sorted, tags, note, spare };
        println!("{:?}", cart.total("héy", &[1, 2, 3], Size::Large));
    }
"""
ANSWERS = {
    "self.id.0": "4",
    "self.id.1 as u32 * 2 << 1": "8",
    "self.items.len()": "2",
    "self.items[0].tag.unwrap()": '"hot"',
    "self.first.cents + 1": "6",
    "self.seen.lock().unwrap().len()": "2",
    'self.by["a"] / 2': "-3",
    'self.by["a"] % 2': "-1",
    'self.by["a"] as u8': "249",
    'self.by.contains_key("b")': "false",
    "*item": 'Item { name: "jam", cents: 7, tag: None }',
    "item.tag == None && !word.is_empty()": "true",
    'self.items[0].tag == Some("hot")': "true",
    "size == Size::Small || from.contains(&9)": "false",
    "word.len()": "4",
    "word.as_bytes()[0] == b'h'": "true",
    "&from[1..]": "[2, 3]",
    "from == [1, 2, 3]": "true",
    "self->id": "Id(4, 2)",
    "Rc::strong_count(&self.first)": "1",
    'self.sorted["k7"]': "7",
    "self.sorted.len()": "200",
    'self.sorted.contains_key("k199")': "true",
    "self.tags": "[1, 2]",
    "self.note": r'"a\n\"b\""',
    'self.note.ends_with("\\"")': "true",
    "self.spare + 1": "10",
    "u64::MAX - 1 > self.id.0 && i8::MIN == -128": "true",
}
MISTAKES = {
    "from[3]": "The length is 3, but the index is 3",
    "item.price": "has no field `price`",
    "nobody": "no `nobody`. It has: self, word",
    "word == 3": "not of one type",
    "self.items.iter()": "None of the program's code can be run",
    "item.as_str()": "none of the standard library",
    "item.tag.unwrap()": "It is None",
}
RESULTS = [
    ("i8", "-3"),
    ("char", "'é'"),
    ("f64", "2.25"),
    ("()", "()"),
    ("(u8, u64)", "(1, 2)"),
    ("(u8, u64)", "(1, 2)"),
    ("(f32, u32)", "(1.5, 2)"),
    ("(u8, u8, u8)", "(1, 2, 3)"),
    ("(u32, u32, u32)", "(1, 2, 3)"),
    ("[u32; 2]", "[1, 2]"),
    ("[u64; 2]", "[1, 2]"),
    ("&str", '"hi"'),
    ("Option<u8>", "Some(7)"),
    ("Option<f64>", "Some(7.5)"),
    ("Option<&str>", "None"),
    ("Option<(u32, u32)>", "Some((1, 2))"),
    ("Option<(u32, bool)>", "Some((1, true))"),
    ("Result<u32, u8>", "Err(3)"),
    ("Result<u32, i32>", "Err(-3)"),
    ("Result<f64, u64>", "Ok(3.5)"),
    ("Result<&str, usize>", "Err(3)"),
    ("Result<usize, std::io::Error>", "Ok(5)"),
    ("Result<u8, String>", "Ok(5)"),
]


@pytest.fixture(scope="module")
def shop(start_shared):
    return start_shared(MANIFEST | {"src/main.rs": SHOP}, "--shell", "--debug", ".")


def test_expressions_and_conditions_are_rusts(shop):
    values = stop_at(shop, "cargo run", "src/main.rs", 11, condition='item.name == "jam"')
    assert (values["sum"], values["from"], values["size"]) == ("5", "[1, 2, 3]", "Large")
    assert "id: Id(4, 2)" in values["self"], "the first fields leave room for the last"
    assert {each: shop.call("debug_evaluate", expression=each).data["value"] for each in ANSWERS} == ANSWERS
    for expression, words in MISTAKES.items():
        with pytest.raises(Problem, match=words):
            shop.call("debug_evaluate", expression=expression)
    assert shop.text("debug_evaluate", expression="self.sorted").startswith('[("k0", 0), ("k1", 1), ("k10", 10), ')
    reference = shop.call("debug_evaluate", expression="self.items[1]").data["reference"]
    assert "cents = 7" in shop.text("debug_get_scope_variables", reference=reference)
    shop.call("debug_evaluate", expression="sum = 50")
    assert "Some(58)" in resume(shop)


def test_counted_and_borrowed_values_numbers_and_variants_are_read_as_rust_would(start):
    program = """
        #![allow(unused)]
        use std::{borrow::Cow, rc::Rc, sync::Arc};
        enum Ending { LF, CRLF, Other }
        fn main() {
            let (arc, rc): (Arc<str>, Rc<str>) = ("hello".into(), "é!".into());
            let (shared, boxed): (Rc<[u128]>, Box<[u32]>) = (vec![7, 8, 9].into(), vec![1, 2].into());
            let (cow, ending, chosen) = (Cow::Borrowed("hi"), Ending::LF, Some(Ending::CRLF));
            let (bits, signed, share, range) = (2u8, 2i32, 0.1f32, 0..1usize);
            println!("{arc}");
        }
    """
    session = start(MANIFEST | {"src/main.rs": program}, "--shell", "--debug", ".")
    values = stop_at(session, "cargo run", "src/main.rs", 9, condition="share == 0.1 && bits & !1 == 2")
    assert [values[name] for name in ("arc", "rc", "shared", "share")] == ['"hello"', '"é!"', "[7, 8, 9]", "0.1"]
    truths = [
        'arc == "hello" && arc.len() == 5 && cow == "hi" && cow.len() == 2',
        "shared[2] == 9 && shared.len() == 3 && boxed.contains(&2) && boxed[1..] == [2]",
        "!bits == 253 && !signed == -3",
        "ending == Ending::LF && chosen == Some(Ending::CRLF) && chosen != Some(Ending::Other)",
    ]
    assert [each for each in truths if session.text("debug_evaluate", expression=each) != "true"] == []
    mistakes = {
        "ending == Ending::Othr": "no variant `Othr`. There are: LF, CRLF, Other",
        "chosen == Some(Ending::CR)": "no variant `CR`",
        "arc[4..9]": "The length is 5, but the range is 4..9",
        "rc[1..]": "Byte 1 is inside a character",
        "arc[range]": "is no number",
        "arc.ends_with(boxed)": "neither text nor a character",
    }
    for expression, words in mistakes.items():
        with pytest.raises(Problem, match=words):
            session.call("debug_evaluate", expression=expression)


def test_a_condition_that_fails_stops_and_says_why(shop):
    stop_at(shop, "cargo run", "src/main.rs", 9, condition="word.size > 1")
    assert "has no field `size`" in shop.text("debug_get_state")
    resume(shop)


def test_a_trace_has_only_what_changed_and_the_result(shop):
    traced = shop.call("debug_trace", file="src/main.rs", function="total", command="cargo run", wait=PATIENT)
    [call] = traced.data["trace"]["calls"]
    assert {name for step in call["steps"] for name in step["changes"]} == {"sum", "iter", "item"}
    assert call["value"] == "Some(13)"


def test_a_step_out_has_the_result_however_it_is_passed(start):
    calls = "".join(f"    give::<{kind}>({value});\n" for kind, value in RESULTS)
    program = f"#![allow(unused)]\nfn give<T>(value: T) -> T {{\n    value\n}}\nfn main() {{\n{calls}}}\n"
    session, seen = start(MANIFEST | {"src/main.rs": program}, "--shell", "--debug", "."), []
    stop_at(session, "cargo run", "src/main.rs", 4)
    for kind, _ in RESULTS:
        stop = session.call("debug_step_out", wait=PATIENT).data["stop"]
        seen += [(kind, each["value"]) for each in stop["locals"] if each["returned"]]
        resume(session)
    assert seen == RESULTS


def test_cargo_test_and_run(start):
    files = {
        "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/main.rs": 'fn main() {\n    let sum = 3;\n    println!("{sum}");\n}\n#[test]\nfn runs() { main() }\n',
    }
    session = start(files, "--shell", "--debug", ".")
    assert stop_at(session, "cargo test", "src/main.rs", 3) == {"sum": "3"}
    ending = resume(session)
    assert "1 passed" in ending and "`cargo test` exited with code 0" in ending
    assert stop_at(session, "cargo run", "src/main.rs", 3) == {"sum": "3"}
    assert "`cargo run` exited with code 0" in resume(session)
    session.sh("""echo '#[test] fn fails() { main(); assert!(1 > 2, "not so") }' >> src/main.rs""")
    breakpoints = [{"file": "src/main.rs", "line": 3}]
    assert "Stop hook" not in session.text(
        "exec_shell", command="cargo test fails", breakpoints=breakpoints, timeout=PATIENT
    )
    assert "panic: not so" in resume(session)
    ending = resume(session)
    assert "not so" in ending and "1 failed" in ending and "Compiling" not in ending


def test_a_failed_tests_reply_is_not_filled_by_warnings_and_the_standard_library(start):
    program = 'fn main() { let unused = 1; }\n#[test]\nfn fails() { let text = "a\\nb"; assert!(text.is_empty()) }\n'
    session = start(MANIFEST | {"src/main.rs": program}, "--shell", ".")
    reply = session.call("exec_shell", command="cargo test", timeout=PATIENT)
    assert "unused variable" in reply.data["stderr"] and "/rustc/" in reply.data["stdout"]
    assert "[Compiler warnings left out: 1." in reply.text and "/rustc/" not in reply.text
    assert r'text = "a\nb"' in reply.text and "src/main.rs:3" in reply.text
    assert "unused variable" in session.text("exec_shell", command="cargo check", timeout=PATIENT)


def test_rusts_enums_are_shown_as_the_variants_that_they_are(start):
    program = """
        enum Raw { Empty, Text(String), Span(usize, usize), Login { user: String, password: String } }
        enum Two { Text(String), Span(usize, usize) }
        struct Set { key: String } enum Command { Set(Set), Get }
        fn main() {
            let set = Command::Set(Set { key: "k".into() });
            let (empty, text, span) = (Raw::Empty, Raw::Text("".into()), Two::Span(3, 4));
            let login = Raw::Login { user: "ada".into(), password: "hunter2".into() };
            let mut name = Some(String::from("b"));
            name = None;
            println!("{name:?}");
        }
    """
    files = {"Cargo.toml": '[package]\nname = "kinds"\nversion = "0.1.0"\n', "src/main.rs": program}
    session = start(files, "--shell", "--debug", ".")
    values = stop_at(session, "cargo run", "src/main.rs", 9)
    assert values.pop("set") == 'Set { key: "k" }', "LLDB takes such a variant for the struct in it"
    assert (login := values.pop("login")).startswith('Login { user: "ada", password: ') and "hunter2" not in login
    assert values == {"empty": "Empty", "text": 'Text("")', "span": "Span(3, 4)", "name": 'Some("b")'}
    assert "* name = None" in (text := session.text("debug_step_over")), text
