"""Breakpoints, functions and loops, from source text alone."""

import pytest

from reflexbox.errors import Problem
from reflexbox.sandbox.debug import functions
from reflexbox.sandbox.debug.breakpoints import Breakpoints, followed
from reflexbox.sandbox.debug.tracing import EFFECTS, folded
from reflexbox.sandbox.dependencies.installed import Installed
from reflexbox.sandbox.sources import Sources
from reflexbox.sandbox.workspace import Workspace


@pytest.mark.parametrize(
    ("new", "line"),
    [
        ("x|y|a|b|c|d", 4),
        ("b|c|d", 1),
        ("a|B|c|d", 2),
        ("a|c|d", 2),
        ("a|if x:|    b|c|d", 3),
        ("a|c|d|b", 4),
        ("a", 1),
    ],
)
def test_a_breakpoint_follows_its_line(new, line):
    assert followed(["a", "b", "c", "d"], new.split("|"), 2) == line


@pytest.mark.parametrize("saved", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")])
def test_breakpoints_are_kept_with_the_source_that_they_were_set_in(tmp_path, saved):
    (tmp_path / "app.py").write_bytes(saved(b"# note\n\na = 1\nb = 2\n"))
    workspace = Workspace(tmp_path)
    files = Sources(workspace, Installed(tmp_path / "deps", workspace))
    first = Breakpoints(workspace, files, tmp_path / "kept.json")
    assert first.put("app.py", 1).line == 3
    assert first.put("app.py", 3, condition="a").id == "bp1"
    (tmp_path / "app.py").write_bytes(b"import os\n# note\n\na = 1\nb = 2\n")
    second = Breakpoints(workspace, files, tmp_path / "kept.json")
    second.follow_edits()
    assert [(each.id, each.line, each.condition) for each in second] == [("bp1", 4, "a")]


@pytest.mark.parametrize(
    ("file", "name", "source"),
    [
        ("a.py", "f", 'def f(a,|      b):|    """Doc."""|    global x|    HERE'),
        ("a.py", "B.f", "class A:|  def f(s): pass|class B:|  @x|  async def f(s):|    HERE"),
        ("a.js", "f", "f(1);|async function f({ a, b } = {}) {|  // note|  HERE;|}|f(2)"),
        ("a.js", "f", "const f = async (a) => {|  HERE;|};"),
        ("a.js", "f", "exports.f = (a) => HERE;"),
        ("a.js", "f", "function f() {|  HERE;|}|f(x, () => {|  y;|});|if (f(x)) {|  z;|}"),
        ("a.ts", "B.f", "class A {|  f() {|    x;|  }|}|class B {|  async f(|    a: T,|  ): Promise<T> {|    HERE;"),
        ("a.ts", "f", "function f(a: string): void;|function f<T>(a: T): void {|  HERE;|}"),
        ("a.ts", "B.f", "class B {|  async f<T extends (...a: any) => Promise<any>>(g: T) {|    HERE;"),
        ("a.js", "B.#f", "class B {|  #f(a) {|    HERE;"),
        ("a.js", "B[Symbol.iterator]", "class B {|  *[Symbol.iterator]() {|    HERE;"),
        ("a.go", "B.f", "func (a A) f() {|\tx|}|func (b *B) f(v interface{}) (int, error) {|\tHERE|}"),
        ("a.rs", "B::f", "impl<T> Tr for B<T> {|    pub fn f<U>(&self) -> [u8; 4]|    where|        U: X,|    {|HERE"),
        ("a.cs", "F", "class A|{|    static async Task<int> F(int a)|    {|        HERE;|    }|}"),
    ],
)
def test_a_function_is_found_by_the_first_line_of_its_body(file, name, source):
    lines = source.split("|")
    assert "HERE" in lines[functions.find(file, lines, name).first_line - 1]


@pytest.mark.parametrize(
    ("head", "results"),
    [
        ("func (b *B) f(v, w int)", ()),
        ("func f(g func(a int) (n int))", ()),
        ("func f() (chan int, map[string]int)", ()),
        ("func f[T any](g func(T) T) (a, b []T, stop func(x, y int))", ("a", "b", "stop")),
    ],
)
def test_the_names_of_gos_results(head, results):
    assert functions.find("a.go", [f"{head} {{", "\treturn", "}"], "f").results == results


def test_a_name_that_two_classes_have_is_refused():
    with pytest.raises(Problem, match=r"several: A\.f, B\.f"):
        functions.find("a.py", ["class A:", " def f(s): pass", "class B:", " def f(s): pass"], "f")


def test_a_loop_keeps_its_first_turns_its_last_and_its_rare_branches():
    lines = [1, *[2, 3] * 20, 2, 4, *[2, 3] * 20, 5]
    rows = folded([{"line": line} for line in lines])
    assert [-row["folded"] if "folded" in row else row["line"] for row in rows] == [1, 2, 3, 2, 3, -37, 4, -38, 2, 3, 5]


def test_a_result_that_would_drain_an_iterator_is_not_evaluated_early():
    draining = ["return [*rows]", "return *rows, 1", "return [row for row in rows]", "return 3 in rows"]
    harmless = ["return price * count", "return a*b", "return index"]
    assert [line for line in draining + harmless if EFFECTS.search(line)] == draining


@pytest.mark.parametrize(
    ("name", "folder"),
    [("itoa", "cargo/registry/src/index/itoa-1.0.9"), ("example.com/ann/kit", "go/example.com/ann/kit@v1.2.0")],
)
def test_a_package_is_found_without_its_version(tmp_path, name, folder):
    for each in (folder, "cargo/registry/src/index/itoa-extras-2.0.0"):
        (tmp_path / "deps" / each / "src").mkdir(parents=True)
    workspace = Workspace(tmp_path / "project")
    files = Sources(workspace, Installed(tmp_path / "deps", workspace))
    assert files.find(f"{name}/src") == tmp_path / "deps" / folder / "src"
    with pytest.raises(Problem, match="outside"):
        files.find(f"{name}/../../../../../../..")


def test_a_getter_of_javascripts_comes_before_its_setter():
    lines = ["class Box {", "  get size() {", "    return 1;", "  }", "  set size(n) {", "    n++;", "  }", "}"]
    assert [functions.find("a.js", lines, name).first_line for name in ("size", "Box.size.setter")] == [3, 6]
