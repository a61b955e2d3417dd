"""From an empty dashboard to a running app, and on to a fix."""

import shutil

from playwright.sync_api import expect

from tests.support.model import call, say
from tests.support.needs import need

LONG_NAME = "données/" + "é" * 90 + ".txt"
PROJECT = {
    "app.py": """
        import os, sys
        from prices import share
        print(os.environ["GREETING"], sys.argv[1:])
        print("each pays", share(12, 0))
    """,
    "prices.py": "def share(total, people):\n    return total / people\n",
    ".gitignore": "\ufeff*.key\r\nbuild/\r\n".encode(),
    "secret.key": "no",
    "build/out.txt": "no",
    ".git/config": "no",
    LONG_NAME: "yes",
    "run.sh": "#!/bin/sh\necho ran\n",
}
NOTE_STEPS = """() => {
    window.steps = "";
    const note = () => (steps += document.querySelector(".steps")?.textContent ?? "");
    new MutationObserver(note).observe(document.body, {childList: true, subtree: true});
}"""


def form(dashboard, runtime="local"):
    page = dashboard.open()
    page.get_by_role("link", name="New session").click()
    page.get_by_label("Runs in").select_option(runtime)
    return page


def choose(page, button, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(path)


def start(page):
    page.get_by_role("button", name="Start session").click()
    log = page.get_by_role("log", name="Output")
    expect(log).to_be_visible(timeout=800_000)  # an image may have to be built
    return log


def test_a_picked_folder_fails_in_docker_and_the_agent_mends_it(dashboard, host, model):
    need("docker")
    model.play(
        [
            say("Looking.") + call("get_output_logs"),
            call("edit_file", path="prices.py", old_string="/ people", new_string="/ max(people, 1)"),
            call("restart_process"),
            say("It **divided by zero** at prices.py:2."),
        ]
    )
    folder = host.project(PROJECT)
    page = form(dashboard, "docker")
    choose(page, "Choose a folder", folder)
    expect(page.get_by_label("Entry")).to_have_value("app.py")
    page.get_by_label("Arguments").fill("-v 'two words'")
    page.get_by_label("Environment").fill('# a comment\nexport GREETING="héllo there"\n')
    page.get_by_role("checkbox", name="Write").check()
    page.get_by_role("checkbox", name="Shell").check()
    log = start(page)
    expect(log).to_contain_text("héllo there ['-v', 'two words']")
    expect(log).to_contain_text("ZeroDivisionError")
    expect(page.get_by_text("Exited 1")).to_be_visible()

    chat = dashboard.ask("Why does it fail?")
    expect(chat.locator(".markdown strong")).to_have_text("divided by zero")
    expect(log).to_contain_text("each pays 12.0")
    expect(chat.locator(".bill")).to_contain_text("$0.0")
    result = chat.get_by_text("Edited prices.py at line 2")
    expect(result).to_be_hidden()
    chat.get_by_text("edit_file").click()
    expect(result).to_be_visible()
    chat.get_by_role("link", name="prices.py:2").click()
    expect(page.locator(".source .marked")).to_contain_text("return total / max(people, 1)")
    expect(page.locator(".source .marked [data-token=k]")).to_have_text("return")
    assert "max(" not in (folder / "prices.py").read_text()

    shell = dashboard.panel("Shell")
    shell.get_by_role("textbox").fill("./run.sh; find . -type f -not -name '*.pyc' | LC_ALL=C sort")
    page.keyboard.press("Enter")
    expect(shell.locator("pre")).to_have_text(f"ran ./.gitignore ./app.py ./{LONG_NAME} ./prices.py ./run.sh")

    page.get_by_role("link", name="Sessions").click()
    expect(page.get_by_role("row", name=folder.name)).to_contain_text("$0.0")


def test_an_example_comes_with_its_grants_and_its_question(dashboard, api):
    page = form(dashboard)
    page.get_by_role("radio", name="shop").check()
    expect(start(page)).to_contain_text("The shop is open")
    expect(page.get_by_label("Question for the agent")).to_have_value("Why do some checkouts fail? Fix it.")
    assert api.get("/sessions")[0]["grants"] == ["shell", "write"]


def test_a_dropped_folder_runs_a_command(dashboard, host):
    ignored = {f"build/{number}": "" for number in range(60)}  # more than the limit, but never counted
    folder = host.project(PROJECT | ignored)
    page = form(dashboard)
    zone = page.locator(".drop-zone").bounding_box()
    devtools = dashboard.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": zone["x"] + 9, "y": zone["y"] + 9, "data": data})
    expect(page.locator(".outcome")).to_contain_text("5 files")
    page.get_by_role("radio", name="Run a command").check()
    page.get_by_role("textbox", name="Command").fill("cat données/*; echo ' indeed'")
    expect(start(page)).to_contain_text("yes indeed")


def test_a_wrong_entry_keeps_the_form_and_its_upload(dashboard, host, api, tmp_path):
    dashboard.tolerate("status of 404")
    folder = host.project({"main.py": "print('from the zip')"})
    page = form(dashboard)
    choose(page, "Choose an archive", shutil.make_archive(tmp_path / "job", "zip", folder.parent, folder.name))
    expect(page.get_by_label("Name")).to_have_value("job")
    page.get_by_label("Entry").fill("mian.py")
    page.get_by_role("button", name="Start session").click()
    expect(page.locator(".form-bar .warning")).to_contain_text("mian.py is not in the workspace")
    page.get_by_label("Entry").fill("")
    expect(start(page)).to_contain_text("from the zip")
    assert len(api.get("/sessions")) == 1


def test_a_folder_past_the_limit_is_refused_before_any_upload(dashboard, host, api):
    page = form(dashboard)
    choose(page, "Choose a folder", host.project({"app.py": "", "big.bin": bytes(3 * 2**20)}))
    expect(page.locator(".warning")).to_contain_text("over the limit of 2 MB and 50 files (reached at big.bin)")
    page.get_by_role("button", name="Start session").click()
    expect(page.get_by_text("Choose a folder, an archive or an example first.")).to_be_visible()
    assert api.get("/sessions") == []


def test_a_repository_is_cloned_in_a_sandbox(dashboard, host, git_host):
    need("docker")
    files = {"app.py": "import os; print('has', sorted(os.listdir()))", "requirements.txt": "--no-index\n"}
    url = git_host.publish(host.project(files), "trunk")
    dashboard.tolerate("status of 503")
    page = form(dashboard, "docker")
    address = page.get_by_label("Or clone a git repository")
    address.fill("file:///etc")
    expect(page.get_by_text("Give the repository's https:// address.")).to_be_visible()
    address.fill(f"{url}#nowhere")
    page.get_by_role("button", name="Start session").click()
    expect(page.locator(".form-bar")).to_contain_text("The clone failed: Remote branch nowhere not", timeout=800_000)
    address.fill(f"{url}#trunk")
    page.evaluate(NOTE_STEPS)
    expect(start(page)).to_contain_text("has ['app.py', 'requirements.txt']")
    assert "Installing dependencies with" in page.evaluate("steps")
