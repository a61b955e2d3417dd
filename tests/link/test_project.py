import subprocess

import pytest
from pathspec import GitIgnoreSpec

from reflexbox.ignoring import Patterns
from reflexbox.link.project import Project, find_root
from tests.support.machine import write_files
from tests.support.trees import git


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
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


def test_a_listed_member_of_a_uv_workspace_has_its_root_there(tmp_path):
    members = dict.fromkeys((f"all/{name}/pyproject.toml" for name in ("libs/a", "libs/old", "other")), "")
    listing = '[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/old"]'
    write_files(tmp_path, members | {"all/pyproject.toml": listing})
    roots = {"all/libs/a/src": "all", "all/libs/old": "all/libs/old", "all/other": "all/other"}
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


def test_rules_above_the_root_and_the_users_own_count_and_tracked_files_always_go_in(tmp_path):
    inside = ".env app.py rates.csv out.csv mine.txt excluded .python-version web/.nvmrc node_modules/x/.nvmrc gone"
    made = "fixture/pyvenv.cfg env/pyvenv.cfg env/lib.py __pycache__/a.pyc"
    top = write_files(tmp_path / "top", {f"api/{name}": "" for name in f"{inside} {made}".split()})
    write_files(top, {".gitignore": ".env\n*.csv\n.python-version\n.nvmrc\nnode_modules\npyvenv.cfg\n"})
    write_files(tmp_path, {".config/git/ignore": "mine.*\n"})
    git(top, "init", "-q")
    write_files(top, {".git/info/exclude": "excluded\n"})
    git(top, "add", "-f", "api/rates.csv", "api/fixture", "api/gone", ".gitignore")
    (top / "api/gone").unlink()
    project = Project(top / "api")
    assert set(project.files()) == {"app.py", "rates.csv", ".python-version", "web/.nvmrc", "fixture/pyvenv.cfg"}
    assert {".env", "out.csv", "node_modules/"} <= project.ignored

    git(top, "commit", "-qm", "First")
    git(top, "worktree", "add", "-q", "../tree")
    write_files(tmp_path / "tree", {"api/excluded": "", "api/.env": ""})
    assert set(Project(tmp_path / "tree/api").files()) == {"rates.csv", "fixture/pyvenv.cfg", "gone"}


def test_a_repository_inside_and_a_folder_that_is_ignored_whole_go_by_their_own_rules(tmp_path):
    files = "inner/a.log inner/b.tmp scratch/try/a.log scratch/try/b.tmp"
    rules = {".gitignore": "*.log\nscratch\n", "inner/.gitignore": "*.tmp\n", "scratch/try/.gitignore": "*.tmp\n"}
    top = write_files(tmp_path / "top", dict.fromkeys(files.split(), "") | rules)
    for folder in (top, top / "inner"):
        git(folder, "init", "-q")
    assert set(Project(top).files()) == {".gitignore", "inner/.gitignore", "inner/a.log"}
    assert set(Project(top / "scratch/try").files()) == {".gitignore", "a.log"}


def test_a_repository_runs_nothing_and_leads_nowhere_else(tmp_path):
    top = write_files(tmp_path / "app", {"docs/secret": "", ".data/token": "", "a": ""})
    git(top, "init", "-q")
    git(top, "add", ".")
    git(top, "config", "core.fsmonitor", f"touch {tmp_path}/ran; false")
    (top / "docs").rename(tmp_path / "outside")
    (top / "docs").symlink_to(tmp_path / "outside")
    assert set(Project(top).files()) == {"a", "docs"}
    assert not (tmp_path / "ran").exists()
