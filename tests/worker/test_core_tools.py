"""The few tools that a model is shown, and that nothing slips past the table through them."""

import re
from typing import get_args

import pytest

from reflexbox.errors import Problem
from reflexbox.models.sessions import Grant
from reflexbox.orchestrator.runs import core
from reflexbox.orchestrator.runs.catalog import offered
from reflexbox.orchestrator.tools import toolbox
from tests.support.agent import Chat
from tests.support.model import call, say

TABLE = toolbox.table()
EVERY_GRANT = get_args(Grant)


def shown(grants, **options):
    return {tool.name: tool for tool in core.fold(offered(TABLE, grants, **options), grants, agent=options["agent"])}


@pytest.mark.parametrize("grants", [[], ["write"], ["shell"], ["debug"], ["inject"], EVERY_GRANT], ids=str)
def test_a_request_names_only_what_it_offers(laptop, model, grants):
    model.play([say("Hello.")])
    with Chat(laptop.api(), grants=grants) as chat:
        chat.ask("Hello?")
    [request] = model.requests
    within_reach = {tool.name for tool in offered(TABLE, grants, agent=True)}
    words = set(re.findall(r"\w+", f"{request.system} {request['tools']} {request.first}"))
    assert {word for word in words & TABLE.keys() if "_" in word} <= within_reach
    assert ("debugger" in words) == ("debug" in grants)
    assert any("command" in tool["input_schema"]["properties"] for tool in request["tools"]) == ("shell" in grants)


def test_the_actions_of_a_family_agree_on_each_argument():
    for entry in (entry for entry in core.entries().values() if entry.actions and not entry.nested):
        whole = shown(EVERY_GRANT, agent=False)[entry.name].input_schema["properties"]
        for name in entry.members.keys() & TABLE.keys():
            own = entry.describe([TABLE[name].info], EVERY_GRANT).input_schema["properties"]
            assert all(own[argument] == whole[argument] for argument in own.keys() - {"action"}), name
    assert not {name for name, entry in core.entries().items() if entry.actions} & TABLE.keys()


def test_every_name_in_the_core_set_is_the_tables():
    for entry in core.entries().values():
        listed = {name: set(shown.partition(":")[0].split()) for name, shown in entry.members.items()}
        assert all(arguments <= TABLE[name].arguments.model_fields.keys() for name, arguments in listed.items()), entry
        assert entry.notes.keys() | entry.needs.keys() <= set().union(*listed.values()), entry


def test_a_tool_that_no_entry_places_is_left_out_unless_a_run_names_it():
    tools = [TABLE["read_file"].info, TABLE["read_file"].info.model_copy(update={"name": "new_one"})]
    assert [tool.name for tool in core.fold(tools, [], agent=True)] == ["read_file"]
    assert core.fold(tools, [], agent=True, whole=True)[1] == tools[1]


def test_a_family_is_as_dangerous_as_its_worst_action():
    tools = shown(EVERY_GRANT, agent=False, own_machine=True)
    assert tools["logs"].read_only and shown([], agent=False)["changes"].read_only
    assert tools["changes"].destructive and not tools["changes"].open_world
    assert tools["apply_changes"].open_world and tools["more"].open_world


def test_an_action_runs_and_is_shown_under_its_own_name(chat, model):
    model.play(
        [
            call("app", action="restart_process", wait=30_000)
            + call("more", action="remember", arguments={"text": "It greets."})
            + call("get_output_logs")
            + call("debug", action="resume")
            + call("app", action=["dance"]),
            say("Done."),
        ]
    )
    run = chat.ask("Go.")
    started, noted, old_name, refused, lost = (result["content"] for result in model.requests[1].results)
    assert "hello from the app" in started and "hello from the app" in old_name
    assert "It greets." in noted
    assert "debug_resume needs the debug grant" in refused
    assert "app takes an action: get_process_state, restart_process" in lost
    calls = [(item["name"], item["arguments"]) for item in chat.items(run) if item["kind"] == "call"]
    assert calls[:2] == [("restart_process", {"wait": 30_000}), ("remember", {"text": "It greets."})]
    chat.client.request("PUT", f"{chat.path}/note", json={"text": ""})


def test_the_agent_cannot_reach_a_clients_tool_through_a_family(chat, model):
    model.play([call("more", action="chat", arguments={"message": "Again."}), say("No.")])
    chat.ask("Go.")
    assert "not for the built-in agent" in model.requests[1].last


def test_programs_and_the_command_line_have_the_core_tools_too(laptop, chat):
    assert chat.call("changes", action="get_changes").text == "No changes."
    assert chat.call("more", action="list_watches").text == "No watches."
    with pytest.raises(Problem, match="search_logs takes query"):
        chat.call("logs", action="search_logs", count=1)
    listed = laptop.run("call", chat.id, "--tools", "core", check=True).stdout
    assert "    search_logs(query, regex?, context?)\n" in listed and "debug" not in listed
    assert "\nsearch_logs(query" in laptop.run("call", chat.id, check=True).stdout
