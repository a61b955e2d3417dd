"""What the lenient installer tries next after an error of uv's."""

import subprocess

import pytest

from reflexbox.plan.files import Files
from reflexbox.plan.python.requirements import flattened
from reflexbox.sandbox import mishaps
from reflexbox.sandbox.dependencies.lenient import TAKEN_FOR_GRANTED, Installer, _lacks, main
from tests.support.machine import free_port


def test_a_pin_whose_build_wants_an_older_setuptools_gets_that_before_another_release(tmp_path):
    class Picky(Installer):
        def _run(self, lines, day=None):
            error = "Failed to build `aged==1` ImportError: cannot import name 'convert_path' from 'setuptools'"
            return "" if self.old_tools or lines != ["aged==1"] else error

    installer = Picky(tmp_path)
    assert installer.add(["aged==1"], needed=True)
    assert (installer.kept, installer.shortfall) == (["aged==1"], {})


def test_an_old_project_gets_compiled_packages_that_are_new_enough_to_have_wheels(tmp_path):
    installer = Installer(tmp_path, later={"cffi": "2019-12-31", "aged": "2019-12-31"})
    assert installer.days("2018-10-24").items() >= {"cffi": "2020-06-01", "aged": "2019-12-31"}.items()
    assert installer.days("2019-05-08")["werkzeug"] == "2019-11-01"
    assert installer.days("2024-01-01") == {}


@pytest.mark.parametrize("module", TAKEN_FOR_GRANTED)
def test_code_that_takes_a_module_for_granted_gets_it(tmp_path, monkeypatch, module):
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path))
    (tmp_path / "other.py").write_text(f"import {module}_tools")
    assert not _lacks(module, tmp_path)
    (tmp_path / "aged.py").write_text(f"import {module}")
    assert _lacks(module, tmp_path)
    (tmp_path / "lib/python3.8/site-packages" / module).mkdir(parents=True)
    assert not _lacks(module, tmp_path)


def test_a_write_outside_the_sandbox_names_its_path():
    assert "writes to /var/lib/shop," in mishaps.cause("[Errno 30] Read-only file system: '/var/lib/shop'", [])
    assert "writes to /data," in mishaps.cause("Error: EROFS: read-only file system, mkdir '/data'", [])


def test_a_requirement_whose_url_fails_costs_only_itself(tmp_path, monkeypatch):
    subprocess.run(["uv", "venv", "--quiet", tmp_path / "env"], check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    installer = Installer(tmp_path)
    assert installer.add([f"gone @ http://127.0.0.1:{free_port()}/gone.zip", "iniconfig"], needed=True)
    assert (installer.kept, installer.shortfall) == (
        ["iniconfig"],
        {"gone": "gone is left out: it cannot be downloaded"},
    )


@pytest.mark.parametrize("option", ["-r", "-c"])
def test_a_pin_that_failed_is_not_tried_again_for_development(tmp_path, monkeypatch, capsys, option):
    subprocess.run(["uv", "venv", "--quiet", tmp_path / "env"], check=True)
    monkeypatch.chdir(tmp_path)
    for name, path in {"VIRTUAL_ENV": "env", "REFLEXBOX_WORKSPACE": ".", "REFLEXBOX_SHORTFALL": "short"}.items():
        monkeypatch.setenv(name, str(tmp_path / path))
    (tmp_path / "base.txt").write_text("iniconfig==999")
    assert main("-r base.txt", f"{option} base.txt\nsix") == 0
    assert capsys.readouterr().out.count("No solution found") == 1
    assert (tmp_path / "short").read_text().startswith("Another release stands in for iniconfig==999: there is no")
    assert len([*tmp_path.glob("env/lib/*/site-packages/*.dist-info")]) == 2


def test_a_repository_named_by_gits_own_protocol_is_fetched_over_https(tmp_path):
    (tmp_path / "all.txt").write_text("git+git://example.com/a#egg=a\n-e git://example.com/b#egg=b")
    lines = [line for line, _ in flattened(Files(tmp_path), ".", ["-r all.txt"])]
    assert lines == ["git+https://example.com/a#egg=a", "-e git+https://example.com/b#egg=b"]


def test_a_warning_before_the_error_is_not_taken_for_the_cause():
    printed = "[12:00] WARNING [cache] Please set environment variable: ZONE_ID\n"
    assert mishaps.cause(f"{printed}OperationalError: Unknown database", []) is None
    assert "ZONE_ID is not set" in mishaps.cause(printed, [])


def test_a_servers_farewell_is_not_taken_for_its_error():
    printed = "sqlite3.DatabaseError: malformed\nERROR:    Application startup failed. Exiting."
    assert mishaps.last_error(printed) == "sqlite3.DatabaseError: malformed"
    assert "folder is missing" in mishaps.cause(printed.replace("malformed", "unable to open database file"), [])


def test_a_missing_module_is_not_blamed_on_another_packages_release():
    swapped, left = "Another release stands in for lxml==3: its build failed", "pyyaml is left out: its build failed"
    assert "lxml" not in mishaps.cause("No module named 'yaml'", [swapped])
    assert left in mishaps.cause("No module named 'shop'", [swapped, left])
    assert "too old" in mishaps.cause("TypeError: 'type' object is not subscriptable", [])
    assert "Python 2" in mishaps.cause(
        "    except OSError, error:\n                  ^\nSyntaxError: invalid syntax", []
    )


@pytest.mark.parametrize("printed", ["Error: command not found: `rustup`", "bash: rustup: command not found"])
def test_a_missing_command_is_named_wherever_it_stands(printed):
    assert mishaps.cause(printed, []).startswith("there is no command rustup.")
