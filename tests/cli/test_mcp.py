from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import Implementation

from tests.support.machine import REFLEXBOX, eventually, write_files
from tests.support.needs import need

pytestmark = pytest.mark.anyio


def client(machine, project, *args):
    command, *start = REFLEXBOX
    return Client(StdioServerParameters(command=command, args=[*start, "--mcp", *args], env=machine.env, cwd=project))


@asynccontextmanager
async def over_http(session, query="", **options):
    headers = {"Authorization": f"Bearer {session.api.token}"}
    async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:
        transport = streamable_http_client(f"{session.api.url}/mcp?session={session.id}{query}", http_client=http)
        async with Client(transport, **options) as mcp:
            yield mcp


async def test_with_no_app_a_client_runs_one_and_edits_it_with_its_own_tools(machine):
    need("docker")
    project = machine.project({"app.py": "print('{\"jsonrpc\": noise'); 1/0"})
    async with client(machine, project, "--shell") as mcp:
        tools = {tool.name: tool for tool in (await mcp.list_tools()).tools}
        assert "write_file" not in tools
        assert tools["exec_shell"].input_schema["required"] == ["command"]
        assert tools["exec_shell"].annotations.destructive_hint
        assert tools["read_file"].annotations.read_only_hint

        failed = await mcp.call_tool("run_app", {"path": str(project / "app.py"), "wait": 30_000})
        assert "ZeroDivisionError" in failed.content[0].text
        write_files(project, {"app.py": "print('mended')"})
        assert "mended" in (await mcp.call_tool("restart_process", {"wait": 30_000})).content[0].text

        write_files(project, {"app.py": "print('again')"})
        assert "\nagain" in (await mcp.call_tool("exec_shell", {"command": "python app.py"})).content[0].text

        refused = await mcp.call_tool("write_file", {"path": "x", "content": ""})
        assert refused.is_error
        assert "--write" in refused.content[0].text
    eventually(lambda: machine.api().get("/sessions")[0]["state"] == "stopped")


async def test_with_an_app_and_progress_on_a_long_call(machine):
    project, progress = machine.project({"app.sh": "echo up; sleep 300"}), []

    async def note(done, total, message):
        progress.append(done)

    async with client(machine, project, "--runtime", "local", "--shell", "app.sh") as mcp:
        await mcp.call_tool("exec_shell", {"command": "sleep 2.5"}, progress_callback=note)
        assert "2 up" in (await mcp.call_tool("get_output_logs")).content[0].text
    assert progress


async def test_no_docker_is_a_tool_error(new_machine, tmp_path):
    machine = new_machine(DOCKER_HOST=f"unix://{tmp_path}/none")
    async with client(machine, machine.project({"app.py": ""})) as mcp:
        result = await mcp.call_tool("run_app", {"path": "app.py"})
    assert result.is_error
    assert "--runtime local" in result.content[0].text


async def test_http_needs_a_token_and_a_session_that_it_may_see(start):
    session = start({"app.py": "print('up')"}, "--write", "app.py")
    url, token = f"{session.api.url}/mcp", {"Authorization": f"Bearer {session.api.token}"}
    assert httpx2.post(url, json={}, trust_env=False).status_code == 401
    assert httpx2.post(f"{url}?session=none", json={}, headers=token, trust_env=False).status_code == 404
    for mode in ("auto", "legacy"):
        async with over_http(session, mode=mode) as mcp:
            names = {tool.name for tool in (await mcp.list_tools()).tools}
            assert names & {"write_file", "exec_shell", "apply_changes"} == {"write_file"}
            assert (await mcp.call_tool("read_file", {"path": "app.py"})).content[0].text == "1\tprint('up')"


CART = """
    def total(prices, discount):
        cents = sum(prices)
        return cents - cents * discount

    assert total([100, 300], 25) == 300, "wrong total"
"""


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_whole_debugging_story(machine, start, transport):
    project, grants = machine.project({"cart.py": CART, "other.py": ""}), ("--write", "--shell", "--debug")
    stdio = transport == "stdio"
    async with client(machine, project, *grants) if stdio else over_http(start(project, *grants, "other.py")) as mcp:

        async def use(tool, **arguments):
            result = await mcp.call_tool(tool, arguments)
            assert not result.is_error, result.content[0].text
            return result.content[0].text

        assert "discount = 25" in await use("run_app", path="cart.py", breakpoints=[{"file": "cart.py", "line": 2}])
        assert "cents = 400" in await use("debug_step_over")
        assert "-9600" in await use("debug_evaluate", expression="cents - cents * discount")
        assert "wrong total" in await use("debug_resume", wait=30_000)
        await use("edit_file", path="cart.py", old_string="* discount", new_string="* discount // 100")
        assert (await use("prove_fix", command="python3 cart.py", expect="wrong total")).startswith("PROVEN")
        assert "+    return cents - cents * discount // 100" in await use("get_changes")
        assert (await mcp.call_tool("apply_changes")).is_error != stdio
    assert ("// 100" in (project / "cart.py").read_text()) == stdio


async def test_the_core_tools_on_both_transports(machine, start):
    session = start({"app.py": "print('up')"}, "--write", "--debug", "app.py")
    flags = ("--tools", "core", "--runtime", "local", "--write", "--debug")
    async with client(machine, session.folder, *flags) as stdio, over_http(session, "&tools=core") as http:
        on_stdio, on_http = [{tool.name for tool in (await mcp.list_tools()).tools} for mcp in (stdio, http)]
        assert on_stdio - on_http == {"apply_changes"} and "debug" in on_http and "debug_resume" not in on_stdio
        for mcp in (stdio, http):
            for call in (("debug", {"action": "get_state"}), ("debug_list_breakpoints", {})):
                assert not (await mcp.call_tool(*call)).is_error
    assert machine.run("--tools", "core", "app.py", cwd=session.folder).returncode == 2


async def test_a_client_that_cancels_long_calls_is_answered_first_and_loses_nothing(machine, tmp_path):
    project, gate, runs = machine.project({"app.py": ""}), tmp_path / "gate", tmp_path / "runs"
    flags = (
        "--runtime",
        "local",
        "--shell",
        "--reply-within",
        "1",
        "--setup",
        f"until [ -e {gate} ]; do sleep .1; done",
    )
    command = {
        "command": f"echo once >> {runs}; until [ ! -e {gate} ]; do sleep .1; done; echo ended",
        "timeout": 600_000,
    }
    async with client(machine, project, *flags) as mcp:

        async def past(words):
            while words in (text := (await mcp.call_tool("exec_shell", command)).content[0].text):
                pass
            return text

        assert "still starting" in await past("never said") and not runs.exists()
        gate.touch()
        assert "exec_shell is still at work" in await past("still starting")
        gate.unlink()
        assert (await past("still at work")).startswith("ended")
    assert runs.read_text() == "once\n"


@pytest.mark.parametrize(
    ("name", "flags", "progress", "hurried"),
    [
        ("claude-ai", [], True, True),
        ("other", ["--tools", "core"], False, True),
        ("other", ["--tools", "core"], True, False),
        ("other", [], False, False),
    ],
)
async def test_which_clients_are_hurried(machine, name, flags, progress, hurried):
    """With the 50 s made short."""
    code = "from reflexbox.cli import mcp; mcp.REPLY_SECONDS = 0.1; from reflexbox.__main__ import main; main()"
    args = ["-P", "-c", code, "--mcp", "--runtime", "local", "--shell", *flags]
    server = StdioServerParameters(command=REFLEXBOX[0], args=args, env=machine.env, cwd=machine.project({"a.py": ""}))

    async def note(*_):
        pass

    async with Client(server, client_info=Implementation(name=name, version="1"), mode="legacy") as mcp:
        result = await mcp.call_tool("exec_shell", {"command": "sleep 1"}, progress_callback=note if progress else None)
    assert ("is still" in result.content[0].text) == result.is_error == hurried
