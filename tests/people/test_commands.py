"""A colleague's terminal, on a machine of their own."""

import json
import re

import pytest

from reflexbox.client import Client
from reflexbox.errors import Problem
from reflexbox.settings import Settings
from tests.support.machine import Machine, eventually
from tests.support.team import logging_in


def test_a_new_user_logs_in_runs_shares_and_applies(team, tmp_path):
    added = json.loads(team.machine.run("users", "add", "tom", "--json", check=True).stdout)
    assert added.keys() == {"name", "token"}
    tom, pat, laptop = Client(team.url, added["token"]), team.add("pat"), Machine(tmp_path)
    assert "did not accept" in laptop.run("login", team.url, "--token", "wrông").stderr
    assert "as tom" in laptop.run("login", f"{team.url}/", input=f" {tom.token}\r\n", check=True).stdout
    assert (laptop.data / "login.json").stat().st_mode & 0o077 == 0

    folder = laptop.project({"app.py": "print('hi')"})
    started = json.loads(laptop.run("--detach", "--json", "--write", "--runtime", "local", "app.py", cwd=folder).stdout)
    session, ticket = started["id"], re.search(r"#token=(rbt_[^&]+)&session=", started["url"])[1]
    assert Client(team.url, tom.post("/sign-in/redeem", {"ticket": ticket})["token"]).get("/me")["name"] == "tom"
    eventually(lambda: tom.get(f"/sessions/{session}")["linked"])

    shown = laptop.run("share", "--control", "pat", cwd=folder, check=True).stdout
    assert re.search(r"pat +control", shown)
    assert "token" not in shown
    pat.call(session, "write_file", path="new.txt", content="from pat")
    tom.post(f"/sessions/{session}/changes/apply")
    assert (folder / "new.txt").read_text() == "from pat"

    as_pat = {"REFLEXBOX_TOKEN": pat.token}
    assert re.search(rf"{session} .* tom ", laptop.run("ls", env=as_pat).stdout)
    laptop.run("rm", "--all", "--force", env=as_pat, check=True)
    assert tom.get(f"/sessions/{session}")["access"] == "own"
    tom.request("DELETE", f"/sessions/{session}")


def test_a_terminal_is_approved_from_elsewhere_and_logging_out_revokes_its_token(team, tmp_path):
    una, laptop = team.add("una"), Machine(tmp_path)
    with logging_in(laptop, team.url) as login:
        key = re.search(r"key=(\w+)", login.stderr.readline())[1]
        assert una.post("/tokens", {"name": "Terminal", "digest": key})["token"] is None
        assert "as una, until" in login.stdout.read()
    terminal = Client(**json.loads((laptop.data / "login.json").read_text()))
    assert "Terminal" in laptop.run("tokens", "list", check=True).stdout
    laptop.run("logout", check=True)
    assert not (laptop.data / "login.json").exists()
    with pytest.raises(Problem, match="no longer valid"):
        terminal.get("/me")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (None, ("https://a", "t")),
        ("https://a/", ("https://a/", "t")),
        ("https://b", ("https://b", None)),
        ("", ("", None)),
    ],
)
def test_a_stored_token_goes_only_to_its_own_server(tmp_path, monkeypatch, url, expected):
    monkeypatch.setenv("REFLEXBOX_DATA_DIR", str(tmp_path))
    (tmp_path / "login.json").write_text('{"url": "https://a", "token": "t"}')
    settings = Settings.load(url=url)
    assert (settings.url, settings.token) == expected


def test_a_guest_does_not_reach_the_owners_mcp_servers(team, tmp_path):
    wes, guest = team.add("wes"), team.add("helper")
    laptop = Machine(tmp_path, REFLEXBOX_URL=team.url, REFLEXBOX_TOKEN=wes.token)
    folder = laptop.project({"app.py": "", ".mcp.json": '{"mcpServers": {"mail": {"command": "false"}}}'})
    session = json.loads(laptop.run("--detach", "--json", "--runtime", "local", "app.py", cwd=folder).stdout)["id"]
    wes.request("PUT", f"/sessions/{session}/shares/helper", json={"access": "control"})
    assert "mail" in wes.call(session, "list_available_mcp_servers").text
    assert "mail" not in guest.call(session, "list_available_mcp_servers").text
    for user, said in ((wes, "not enabled"), (guest, "There is no server mail")):
        with pytest.raises(Problem, match=said):
            user.call(session, "call_external_tool", server_name="mail", tool_name="send")
    wes.request("DELETE", f"/sessions/{session}")
