import socket

import pytest

from reflexbox.images.catalog import Toolchain


def finding(done, subject):
    return next(line for line in done.stdout.splitlines() if line[6:].startswith(subject))


def test_doctor_names_each_thing_that_is_missing(new_machine, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = new_machine(
            PATH=str(tmp_path),
            DOCKER_HOST=f"unix://{tmp_path}/none",
            ANTHROPIC_API_KEY="",
            REFLEXBOX_PORT=str(taken.getsockname()[1]),
        ).run("doctor")
    assert done.returncode == 1
    assert "apt install git" in finding(done, "git")
    assert "--runtime local" in finding(done, "Docker")
    assert "Set ANTHROPIC_API_KEY" in finding(done, "Model key")
    assert "already in use" in finding(done, "Port")


def test_doctor_and_ls_see_a_built_image(new_machine, images):
    tag = images.ensure(Toolchain("python"), print)
    machine = new_machine()
    assert "python 3.13" in finding(machine.run("doctor", check=True), "Images")
    assert tag in machine.run("images", "ls", check=True).stdout
    assert machine.run("images", "build", "python@>=3.9", check=True).stdout == f"python >=3.9: {tag}\n"


@pytest.mark.usefixtures("engine")
def test_a_mistyped_language_is_refused_before_any_build(new_machine):
    done = new_machine().run("images", "build", "python@3.9", "pyton")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert "'pyton'" in done.stderr
