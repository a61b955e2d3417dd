"""Node's probe, in the host's Node, which is as old as any that it supports. The last test uses the image's."""

import json
import os
import socket
import subprocess

import pytest

from reflexbox.sandbox.probes import loading
from tests.support.machine import write_files
from tests.support.needs import need


@pytest.fixture
def crash(tmp_path_factory):
    """Runs a script with the probe and without, checks that nobody could tell, and returns the report."""
    need("node")
    folder = tmp_path_factory.mktemp("node")

    def run(code, name="app.js"):
        write_files(folder, {name: code})
        with socket.create_server(str(folder / "probe"), family=socket.AF_UNIX) as server:
            probed, plain = (
                subprocess.run(["node", name], cwd=folder, env={"PATH": os.environ["PATH"]} | env, capture_output=True)
                for env in (loading({}) | {"REFLEXBOX_PROBE": str(folder / "probe")}, {})
            )
            assert (probed.returncode, probed.stdout, probed.stderr) == (plain.returncode, plain.stdout, plain.stderr)
            server.setblocking(False)
            with server.accept()[0] as connection, connection.makefile("rb") as lines:
                return json.loads(lines.readline())

    return run


def values(frame):
    return {each["name"]: each["value"] for each in frame["locals"]}


def test_a_rejection_has_its_cause_and_the_locals_of_both(crash):
    report = crash("""
        function read(row) { const key = "id"; return row.fields[key]; }
        async function load(id) {
          await null;
          try { read({ id }); } catch (cause) { throw new RangeError("no row", { cause }); }
        }
        (async function main() { await load(7); })();
        """)
    error = report["error"]
    assert (report["origin"], error["type"], error["message"]) == ("rejection", "RangeError", "no row")
    assert (error["frames"][0]["line"], values(error["frames"][0])["id"]) == (4, "7")
    assert error["frames"][-1]["function"] == "main"
    assert values(error["cause"]["frames"][0]) == {"row": "{id: 7}", "key": '"id"'}


def test_looking_runs_none_of_the_apps_code_and_is_bounded(crash):
    report = crash("""
        const say = () => console.log("looked");
        function fail() {
          const lazy = { get x() { say(); }, toString: say, [Symbol.for("nodejs.util.inspect.custom")]: say };
          const trap = new Proxy({}, { ownKeys: say, get: say, getPrototypeOf: say });
          const rest = (function* () { say(); })();
          const huge = new Array(1e6).fill("x".repeat(1e4));
          const loop = new Map(); loop.set("self", loop);
          const request = Object.assign(new (require("http").IncomingMessage)(), { method: "GET", url: "/tea" });
          throw "text";
        }
        fail();
        """)
    seen = values(report["error"]["frames"][0])
    assert [seen["trap"], seen["rest"]] == ["Proxy", "Generator"]
    assert seen["request"].startswith('IncomingMessage {method: "GET", url: "/tea"')
    assert "x: [getter]" in seen["lazy"]
    assert "999994 more" in seen["huge"]
    assert len(json.dumps(report)) < 15_000


@pytest.mark.parametrize("work", ["try { null.x; } catch {}", "await Promise.resolve();"])
def test_a_busy_app_stops_paying_for_locals_but_still_reports(crash, work):
    report = crash(f"for (let n = 0; n < 60_000; n++) {{ {work} }}\nthrow new Error('late');", "app.mjs")
    frame = report["error"]["frames"][0]
    assert (frame["line"], "locals" in frame) == (2, False)


def test_the_console_formats_as_it_would_and_a_stub_of_fs_is_not_called(crash):
    report = crash("""
        console.log("query %s", require("querystring").parse("a=1"));
        const fs = require("fs"), read = fs.readFileSync;
        fs.readFileSync = () => { console.log("read"); return ""; };
        try { null.x; } catch {}
        fs.readFileSync = read;
        throw new Error("last");
        """)
    assert report["error"]["message"] == "last"


def test_a_stack_overflow_is_reported(crash):
    error = crash("function down(n) { return down(n + 1) + 1; }\ndown(0);")["error"]
    assert (error["type"], error["frames"][0]["function"]) == ("RangeError", "down")


@pytest.mark.parametrize("name", ["app.js", "app.mjs"])
def test_a_syntax_error_names_its_line(crash, name):
    (frame,) = crash("let fine;\nlet broken = = 1;", name)["error"]["frames"]
    assert (os.path.basename(frame["file"]), frame["line"]) == (name, 2)


def test_typescript_is_stripped_or_compiled_and_crashes_in_its_own_lines(start):
    files = {
        "main.ts": 'import { pick } from "./sizes";\nconst wanted: number = 5;\npick(wanted);',
        "sizes.ts": """
            enum Size { Small, Large }
            interface Unused { name: string }

            export function pick(index: number): string {
              const name = Size[index];
              return name.toLowerCase();
            }
            """,
        "broken.ts": 'import "./sizes";\nconst x: = 1;',
    }
    session = start(files, "main.ts")
    assert session.exited()["exit_code"] == 1
    text = session.text("get_crashes")
    assert all(words in text for words in ("sizes.ts:6", "index = 5", "main.ts:3", "wanted = 5")), text

    session.call("run_app", path="broken.ts")
    assert session.exited()["reason"].startswith("did not compile")
    session.printed("broken.ts:2", "stderr")
