import json
import subprocess

import pytest

from tests.support.machine import Machine, write_files

THEIRS = {"model": "é", "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "x"}]}]}}


@pytest.fixture
def laptop(tmp_path):
    write_files(tmp_path, {"bin/jq": "", "bin/jc": ""})
    for tool in (tmp_path / "bin").iterdir():
        tool.chmod(0o755)
    return Machine(tmp_path, CLAUDE_HOME=str(tmp_path / "claude"), PATH=str(tmp_path / "bin"))


def event(command):
    return json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})


def answer(laptop, command, **env):
    said = laptop.run("toolkit", "hook", input=event(command), env=env, check=True).stdout
    return said and json.loads(said)["hookSpecificOutput"]


def test_the_hook_denies_advises_and_counts_without_the_text(laptop):
    assert answer(laptop, "grep hunter2 a.json")["permissionDecision"] == "deny"
    assert answer(laptop, "ps | awk 1").keys() == {"hookEventName", "additionalContext"}
    assert [answer(laptop, passing) for passing in ("ls", "grep a a.json # raw", "sed -i s/a/b/ a.yml")] == [""] * 3
    assert laptop.run("toolkit", "hook", input="{", check=True).stdout == ""
    laptop.run("toolkit", "rules", "json", "advise", check=True)
    assert "jq" in answer(laptop, "grep a a.json", REFLEXBOX_TELEMETRY="0")["additionalContext"]
    answer(laptop, "ls", REFLEX_TELEMETRY="0")

    assert "hunter2" not in (laptop.data / "toolkit.jsonl").read_text()
    assert json.loads(laptop.run("toolkit", "stats", "--json").stdout) == {
        "decisions": {"block": 1, "advise": 1, "raw": 1, "allow": 2},
        "suggested": {"jq": 2, "jc": 1},
        "not_on_path": {"yq": 1},
    }


def test_install_is_idempotent_and_uninstall_restores(laptop, tmp_path):
    saved = b"\xef\xbb\xbf" + json.dumps(THEIRS).encode()
    claude = write_files(tmp_path / "claude", {"settings.json": saved, "CLAUDE.md": b"Mine\r\nand mine"})
    assert "apt-get install --yes augeas-tools" in laptop.run("toolkit", "install", check=True).stdout
    assert laptop.run("toolkit", "install", check=True).stdout.startswith("Already installed.")

    theirs, ours = json.loads((claude / "settings.json").read_text())["hooks"]["PreToolUse"]
    assert [theirs] == THEIRS["hooks"]["PreToolUse"]
    hook = ours["hooks"][0]["command"]
    assert '"deny"' in subprocess.check_output(
        hook, shell=True, input=event("grep a a.json"), env=laptop.env, text=True
    )
    assert b"| grep, sed or awk on JSON | `jq` |\r\n" in (claude / "CLAUDE.md").read_bytes()
    assert "## gron" in (claude / "skills/reflexbox-toolkit/SKILL.md").read_text()
    assert len(list(claude.glob("projects/*/memory/*.md"))) == 2

    laptop.run("toolkit", "uninstall", check=True)
    assert json.loads((claude / "settings.json").read_text()) == THEIRS
    assert (claude / "CLAUDE.md").read_bytes() == b"Mine\r\nand mine"
    assert (claude / "settings.json.before-reflexbox").read_bytes() == saved
    assert not list(claude.glob("*/**/*.md"))


@pytest.mark.parametrize("content", ['{"a": 1,}', "[]", '{"hooks": {"PreToolUse": [3]}}'])
def test_settings_that_do_not_parse_are_left_alone(laptop, tmp_path, content):
    claude = write_files(tmp_path / "claude", {"settings.json": content})
    done = laptop.run("toolkit", "install")
    assert (done.returncode, "settings.json does not parse" in done.stderr) == (2, True)
    assert {path.name: path.read_text() for path in claude.iterdir()} == {"settings.json": content}
