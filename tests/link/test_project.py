import subprocess

import pytest
from pathspec import GitIgnoreSpec

from reflexbox.ignoring import Patterns
from reflexbox.link.project import Project, find_root
from tests.support.machine import write_files


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("REFLEXBOX_DATA_DIR", str(tmp_path / "app/.data"))


def test_ignore_rules_agree_with_git(tmp_path):
    names = "a.log keep.log build/x src/build/y src/top top src/b.log src/c.tmp docs/a/b.md docs/c.txt é/x.log é/y"
    rules = {
        ".gitignore": b"\xef\xbb\xbf*.log\r\n!keep.log\r\nbuild/\r\n/top\r\n!\r\ndocs/**/*.md\r\n!build/x\r\n",
        "src/.gitignore": "!b.log\n*.tmp\n",
    }
    root = write_files(tmp_path / "app", dict.fromkeys(names.split(), "") | rules)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    listed = subprocess.check_output(["git", "ls-files", "-oz", "--exclude-standard"], cwd=root, text=True)
    assert set(Project(root=root).files()) == set(listed.split("\0")[:-1])


def test_environments_and_our_own_data_stay_out_and_include_overrides_ignoring(tmp_path):
    files = ["env/pyvenv.cfg", "env/bin/python", ".data/token", "data/a.db", "data/deep/b.db", "cache/c"]
    root = write_files(tmp_path / "app", dict.fromkeys(files, "") | {".gitignore": "data\ncache"})
    assert set(Project(root=root, include=["data"]).files()) == {".gitignore", "data/a.db", "data/deep/b.db"}


def test_the_root_is_the_nearest_manifest_below_home(tmp_path):
    write_files(tmp_path, dict.fromkeys([".git/HEAD", "repo/.git/HEAD", "repo/web/package.json"], ""))
    assert find_root(tmp_path / "repo/web/src") == tmp_path / "repo/web"
    assert find_root(tmp_path / "repo/tools") == tmp_path / "repo"
    assert find_root(tmp_path / "scratch") == tmp_path / "scratch"


def test_a_member_of_a_workspace_or_a_solution_has_its_root_there(tmp_path):
    names = "rust/app/Cargo.toml net/All.sln net/src/A/A.csproj alone/.git/HEAD alone/go/go.mod net/web/package.json"
    write_files(tmp_path, dict.fromkeys(names.split(), "") | {"rust/Cargo.toml": "[workspace]"})
    roots = {"rust/app": "rust", "net/src/A": "net", "alone/go": "alone/go", "net/web": "net/web"}
    assert {start: str(find_root(tmp_path / start).relative_to(tmp_path)) for start in roots} == roots


def test_skipping_patterns_by_their_plain_text_changes_no_verdict():
    lines = [
        "*.py[!a-b]",
        "[Bb]in/",
        "/a b ",
        "a\\ b\\ ",
        "\\#x",
        "\\!x",
        "!keep*",
        "**/d?c/**",
        "*",
        "a/**/b",
        " x",
        "é.*",
    ]
    names = ["x.pyc", "Bin/", "s/bin/x", "a b", "a b ", "#x", "!x", "keep.pyc", "s/doc/x", "a/1/b", " x", "x", "é.txt"]
    for line in lines:
        whole = GitIgnoreSpec.from_lines([line])
        verdicts = [Patterns(line).verdict(name) for name in names]
        assert verdicts == [whole.check_file(name).include for name in names] != [None] * len(names), line
