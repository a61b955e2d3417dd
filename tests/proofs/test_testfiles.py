"""Files that hold both code and tests, and a change's hunks."""

import json
import tomllib

import pytest

from reflexbox.files.trees import PLAIN, Content
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.proofs import hunks, testfiles
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.tables import new_id
from reflexbox.orchestrator.store.vault import Vault

pytestmark = pytest.mark.anyio
RUST = """fn one() -> u8 { 2 }

#[cfg(test)]
mod tests {
    #[test]
    fn it_is_one() { let _ = ('}', r#"
}"#, "\\"}"); assert_eq!(super::one(), 1); } // }
}

fn last() {}
"""


@pytest.fixture
def vault():
    return Vault(new_id(), ServerSettings.load())


async def tree(vault, texts):
    return await states.add(vault, [(name, Content(PLAIN, text.encode())) for name, text in texts.items()])


async def restored(vault, name, old, new):
    before, after = await tree(vault, {name: old}), await tree(vault, {name: new})
    [(_, content)] = vault.contents(await testfiles.with_tests_of(vault, after, before))
    return content.data.decode(), bool(await testfiles.altered(vault, before, after))


async def test_a_rust_file_keeps_its_fix_and_gets_its_old_tests(vault):
    fixed = RUST.replace("{ 2 }", "{ 1 }").replace("last", "final_one")
    assert await restored(vault, "src/lib.rs", RUST, fixed) == (fixed, False)
    for cheat in (
        ("(), 1)", "(), 2)"),
        ("    #[test]", "    #[ignore]\n    #[test]"),
        ("#[cfg", "#[cfg(any())]\n#[cfg"),
    ):
        assert await restored(vault, "src/lib.rs", RUST, fixed.replace(*cheat)) == (fixed, True)
    assert await restored(vault, "src/lib.rs", RUST, "fn one() {}\n") == (f"fn one() {{}}\n\n{RUST[22:-14]}", True)


async def test_a_manifest_keeps_its_dependencies_and_gets_its_old_test_settings(vault):
    old = {"scripts": {"test": "jest", "start": "a"}}
    new = {"scripts": {"test": "true", "start": "b"}, "jest": {"testMatch": []}, "dependencies": {"c": "1"}}
    text, altered = await restored(vault, "package.json", json.dumps(old), json.dumps(new))
    assert (json.loads(text), altered) == (
        {"scripts": {"test": "jest", "start": "b"}, "dependencies": {"c": "1"}},
        True,
    )
    old, new = '[tool.pytest.ini_options]\naddopts = "-x"\n', '[project]\ndependencies = ["c"]\n'
    assert tomllib.loads((await restored(vault, "pyproject.toml", old, new))[0]) == tomllib.loads(old + new)
    assert await restored(vault, "pyproject.toml", old, new + old) == (new + old, False)
    assert await restored(vault, "setup.cfg", "[a]\n", "[tool:pytest]\naddopts = -k x\n[b]\n") == ("[b]\n", True)


@pytest.mark.parametrize(
    ("added", "shown"), [("\ndef test_b():\n    pass\n", False), ("    return\n", True), ("@skip\n", True)]
)
async def test_an_added_line_can_alter_a_test(vault, added, shown):
    assert (await restored(vault, "test_a.py", "def test_a():\n", f"def test_a():\n{added}"))[1] == shown


async def test_each_hunk_is_taken_out_alone(vault):
    old = await tree(vault, {"a": "1\r\n2\r\n3\r\n4\r\n5\r\n6"})
    new = await tree(vault, {"a": "0\r\n1\r\n3\r\n\r\n4\r\n5\r\nsix", "b": ""})
    found = {hunk.place: dict(vault.contents(files)) async for hunk, files in hunks.each_taken_out(vault, old, new)}
    assert {place: (files["a"].data.split(), "b" in files) for place, files in found.items()} == {
        "a:1": (b"1 3 4 5 six".split(), True),
        "a:3": (b"0 1 2 3 4 5 six".split(), True),
        "a:7": (b"0 1 3 4 5 6".split(), True),
        "b": (b"0 1 3 4 5 six".split(), False),
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lib.rs", "/// Gives one.\n/// ```\n/// assert_eq!(one(), 1);\n/// ```\nfn one() -> u8 { 1 }\n"),
        ("lib.py", 'def one():\n    """Gives one.\n    >>> one() + 1\n    2\n    """\n    return 1\n'),
    ],
)
async def test_an_edited_doctest_is_shown_at_its_line_in_the_file(vault, name, text):
    text = "\n" * 20 + text

    async def altered(new):
        return await testfiles.altered(vault, await tree(vault, {name: text}), await tree(vault, {name: new}))

    assert await altered(text.replace("Gives", "Returns").replace("return 1", "return 2").replace("{ 1", "{ 2")) == []
    [change] = await altered("\n" + text.replace("one(), 1", "1, 1").replace("one() +", "1 +"))
    assert ("@@ -22,3 +23,3 @@" if name == "lib.rs" else "@@ -23,2 +24,2 @@") in change.diff
