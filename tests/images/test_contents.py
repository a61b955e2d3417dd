"""What is in the real images, tried under a sandbox's restrictions."""

import tomllib
from contextlib import contextmanager
from importlib.resources import files

import pytest

from reflexbox.images.catalog import Toolchain

TOOLS = tomllib.loads((files("reflexbox.images") / "toolkit.toml").read_text())["tool"]


@pytest.fixture
def shell(engine, images):
    @contextmanager
    def opened(*toolchain):
        container = engine.containers.run(
            images.ensure(Toolchain(*toolchain), print),
            ["sleep", "600"],
            detach=True,
            read_only=True,
            cap_drop=["ALL"],
            network_mode="none",
            environment={"HOME": "/sandbox"},
            volumes=["/sandbox"],
            tmpfs={"/tmp": "exec"},
        )

        def run(script):
            code, output = container.exec_run(["bash", "-ec", f'cd "$(mktemp -d)"; {script}'])
            assert code == 0, f"{script}\n{output.decode()}"
            return output.decode()

        try:
            yield run
        finally:
            container.remove(force=True, v=True)

    return opened


# A language comes first on PATH, and may hide a program that a tool relies on.
@pytest.mark.parametrize(
    "language", [pytest.param("base", marks=pytest.mark.slow), "python", pytest.param("node", marks=pytest.mark.slow)]
)
def test_every_example_of_the_toolkit_runs(shell, language):
    with shell(language) as run:
        for tool in TOOLS:
            assert tool["shows"] in run(tool["example"]), tool["command"]


def test_the_supervisors_python_has_what_it_needs(shell):
    program = (
        "import psutil, tree_sitter, tree_sitter_bash, reflexbox.wire.frames as ours, os;"
        "tree = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language())).parse(b'a | b');"
        "print(psutil.Process().name(), tree.root_node.children[0].type, os.path.exists(ours.__cached__))"
    )
    with shell("base") as run:
        assert run(f'/opt/reflexbox/bin/supervisor -I -c "{program}"') == "supervisor pipeline True\n"
        assert run("id -un; stat -c %U /sandbox") == "box\nbox\n"


@pytest.mark.slow
def test_python_has_the_version_asked_for_and_loads_debugpy(shell):
    with shell("python", ">=3.10,<3.11") as run:
        assert run("python --version").startswith("Python 3.10.")
        assert "pip" in run("uv venv -q a; python -m venv b; b/bin/pip --version")
        assert run("echo 'print(6 * 7)' >a.py; python /opt/reflexbox/debugpy/debugpy --listen 0 a.py") == "42\n"


def test_node_runs_typescript_and_has_its_package_managers(shell):
    with shell("node") as run:
        assert run("echo 'const n: number = 42; console.log(n)' | esbuild --loader=ts | node") == "42\n"
        assert len(run("npm --version; pnpm --version; yarn --version").split()) == 3
