"""The plugin names only things that exist. Claude Code itself is not run."""

import json
import re
from importlib.metadata import version
from pathlib import Path

from reflexbox.cli.commands.review import command
from reflexbox.cli.commands.run import command as run
from reflexbox.orchestrator.runs import catalog, core
from reflexbox.orchestrator.tools import toolbox
from reflexbox.toolkit import claude_code

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / "plugin"


def read(path):
    return json.loads(path.read_text())


def test_the_marketplace_leads_to_a_plugin_with_the_hook_and_the_current_toolkit_skill():
    (listed,) = read(ROOT / ".claude-plugin/marketplace.json")["plugins"]
    manifest = read(ROOT / listed["source"] / ".claude-plugin/plugin.json")
    assert (manifest["name"], manifest["version"]) == (listed["name"], version("reflexbox"))
    assert read(PLUGIN / "hooks/hooks.json")["hooks"]["PreToolUse"][0]["hooks"][0]["command"] == claude_code.HOOK
    assert (PLUGIN / "skills" / claude_code.NAME / "SKILL.md").read_text() == claude_code.skill()


def test_skills_and_agents_use_real_tools_and_options():
    flags = run.make_context("run", read(PLUGIN / ".mcp.json")["mcpServers"]["reflexbox"]["args"]).params
    grants = [grant for grant in ("write", "shell", "debug") if flags[grant]]
    assert flags["tools"] == "core"
    listed = {
        tool.name: tool
        for tool in core.fold(catalog.offered(toolbox.table(), grants, agent=False), grants, agent=False)
    }
    text = "".join(path.read_text() for path in PLUGIN.rglob("*.md"))
    used = set(re.findall(r"mcp__plugin_reflexbox_reflexbox__(\w+)", text))
    assert {"review"} <= used <= listed.keys()
    actions = {action for name in used for action in listed[name].input_schema["properties"]["action"]["enum"]}
    assert {"get_review"} <= set(re.findall(r"action `(\w+)`", text)) <= actions
    assert set(re.findall(r"`reflexbox:(\w+)`", text)) == {path.stem for path in PLUGIN.glob("agents/*.md")}
    commands = {
        "reflect": command,
        "reflect-fix": command.commands["fix"],
        "reflect-status": command.commands["status"],
    }
    for skill, real in commands.items():
        hint = re.search(r"argument-hint: .*", (PLUGIN / "skills" / skill / "SKILL.md").read_text())[0]
        assert set(re.findall(r"--[\w-]+", hint)) <= {name for option in real.params for name in option.opts}


def test_the_chat_agent_is_not_offered_a_reviews_tools():
    assert not [
        tool
        for tool in catalog.offered(toolbox.table(), ["write", "shell"], agent=True)
        if re.search("submit|review", tool.name)
    ]
