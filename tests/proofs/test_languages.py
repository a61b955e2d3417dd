"""The suite of a proof under Go's, Cargo's and Node's runners, whose tests share names and stop each other."""

import pytest

from tests.support.commands import PATIENT

GO = {"go.mod": "module m\n\ngo 1.23\n"}
RUST = {"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n'}
NODE = {"package.json": "{}"}
for part, value in (("a", 0), ("b", 1)):
    GO[f"{part}/one.go"] = f"package {part}\nfunc One() int {{ return {value} }}\n"
    GO[f"{part}/one_test.go"] = f"""
        package {part}
        import "testing"
        func TestOne(t *testing.T) {{ if One() != 1 {{ t.Fail() }} }}
    """
    RUST[f"{part}/Cargo.toml"] = f'[package]\nname = "{part}"\nversion = "0.1.0"\n'
    RUST[f"{part}/src/lib.rs"] = (
        f"pub fn one() -> u8 {{ return {value} }}\n#[test]\nfn works() {{ assert!(one() == 1) }}\n"
    )
    NODE[f"{part}/one.js"] = f"module.exports = () => {{ return {value} }}\n"
    NODE[f"{part}/one.test.js"] = 'require("node:test")("works", () => require("assert")(require("./one")() === 1))'
SUITES = {
    "go": (GO, "go test ./a", "go test ./...", "TestOne in m/b"),
    "rust": (RUST, "cargo test -p a", "cargo test -q", "works in b"),
    "node": (NODE, "node --test a/one.test.js", "node --test", "works in b/one.test.js"),
    "node's TAP": (NODE, "node --test a/one.test.js", "node --test --test-reporter=tap", "works in b/one.test.js"),
}


def prove(session, edit, command, **arguments):
    session.sh(f"{edit} # raw")
    return session.call("prove_fix", command=command, timeout=PATIENT, **arguments).data


@pytest.mark.parametrize("runner", SUITES)
def test_a_broken_test_is_told_from_a_mended_one_of_its_name(start, runner):
    files, command, suite, broken = SUITES[runner]
    session = start(files, "--shell", ".")
    edit = "grep -rl 'return [01]' a b | xargs sed -i 's/return 1/return 2/; s/return 0/return 1/'"
    proof = prove(session, edit, command, suite=suite)
    assert (proof["verdict"], proof["checks"]["suite"]["broken"]) == ("NOT FIXED", [broken])


def test_a_test_that_a_panic_kept_from_running_has_broken_only_if_it_passes_on_the_baseline(start):
    tests = """
        package m
        import "testing"
        func TestFirst(t *testing.T) { First() }
        func TestOld(t *testing.T) { t.Fail() }
        func TestOne(t *testing.T) { if One != 1 { t.Fail() } }
    """
    code = "package m\nvar One = 1\nfunc First() { panic(0) }\n"
    session = start({"go.mod": GO["go.mod"], "m.go": code, "m_test.go": tests}, "--shell", ".")
    claim = {"command": "go test -run First", "suite": "go test"}
    assert prove(session, "sed -i 's/panic(0)//' m.go", **claim)["verdict"] == "PROVEN"
    assert prove(session, "sed -i 's/= 1/= 2/' m.go", **claim)["checks"]["suite"]["broken"] == ["TestOne"]


def test_a_kept_rust_file_brings_its_new_test_to_the_baseline_and_not_its_fix(start):
    session = start(RUST, "--shell", ".")
    edit = r"sed -i 's/return 0/return 1/; $a #[test]\nfn new() { assert!(one() > 0) }' a/src/lib.rs"
    assert prove(session, edit, "cargo test -p a new", keep="a/src/lib.rs")["verdict"] == "PROVEN"
    assert prove(session, "true", "cargo test -p a new")["reason"].startswith(
        "The command runs no test on the baseline"
    )


def test_a_suite_that_can_load_none_of_its_files_shows_nothing(start):
    session = start(NODE | {"built.test.js": 'require("./dist")'}, "--shell", ".")
    proof = prove(session, "sed -i s/0/1/ a/one.js", "node a/one.test.js", suite="node --test built.test.js")
    assert proof["reason"].startswith("The project's tests could not be run on either side")
