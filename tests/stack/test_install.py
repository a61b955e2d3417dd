"""Installed outside the checkout, Reflexbox carries all that a run needs."""

import subprocess
import sys
import zipfile

import pytest

from tests.support.needs import need
from tests.support.stack import copy_checkout

UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(checkout):
    run(*UV, "build", "--wheel", "--out-dir", checkout.parent / "dist", checkout)
    [wheel] = (checkout.parent / "dist").glob("*.whl")
    ours = {path.relative_to(checkout).as_posix() for path in checkout.glob("reflexbox/**/*") if path.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        assert ours - set(archive.namelist()) == set()
    return wheel


def as_git_url(checkout):
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "Everything")
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize(("package", "runtime"), [(as_wheel, "docker"), (as_git_url, "local")])
def test_an_installed_copy_runs_an_app(tmp_path, new_machine, package, runtime):
    if runtime == "docker":
        need("docker")
    checkout, venv = copy_checkout(tmp_path / "checkout"), tmp_path / "venv"
    run(*UV, "venv", "--python", sys.executable, venv)
    run(
        *UV,
        "pip",
        "install",
        "--python",
        venv,
        "--constraint",
        checkout / "constraints.txt",
        package(checkout),
    )
    checkout.rename(tmp_path / "gone")

    machine = new_machine(REFLEXBOX_RUNTIME=runtime)
    project = machine.project({"app.py": "import sys; print('hello', *sys.argv[1:])"})
    said = run(venv / "bin" / "reflexbox", "app.py", "--", "world", cwd=project, env=machine.env)
    assert "hello world" in said
