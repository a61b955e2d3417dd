"""The plan, editing and searching, the diff, and what makes the page comfortable to stay in."""

from playwright.sync_api import expect

from tests.support.forges import committed, git
from tests.support.machine import eventually
from tests.support.model import say
from tests.web.test_new_session import choose, form, start

APP = "def share(total, people):\r\n    return total / people\r\n"
LEVELS = """print('INFO fine\\nWARNING odd one\\n{"level":"error","msg":"bad one"}\\nno error here')"""
NOTING = """() => {
    window.notes = [];
    document.hasFocus = () => false;
    window.Notification = class { constructor(title, {body}) { notes.push(body); } };
    Object.assign(Notification, {permission: "granted", requestPermission: async () => "granted"});
}"""


def test_the_plan_is_shown_with_its_evidence_and_edited_before_anything_runs(dashboard, host, api):
    files = {
        "Procfile": "release: python3 first.py\nweb: python3 serve.py",
        ".env.example": "MODE=dev\nCOLOUR=red",
        "first.py": "print('prepared')",
        "serve.py": "import os; print(os.environ['MODE'], os.environ['COLOUR'], os.environ['API_KEY'])",
    }
    dashboard.tolerate("status of 422")
    page = form(dashboard)
    choose(page, "Choose a folder", host.project(files))
    plan = page.locator(".plan")
    expect(plan.locator(".plan-row", has_text="python3 serve.py").locator("small")).to_have_text("Procfile:2")
    expect(page.get_by_label("Before each start", exact=True)).to_have_value("python3 first.py || true")
    assert api.get("/sessions")[0]["app"]["starts"] == 0
    services = page.get_by_label("Services", exact=True)
    services.fill("oracle")
    services.press("Enter")
    expect(page.locator(".warning")).to_contain_text("'oracle' is not a service")
    held = []  # the first edit's plan arrives after the second edit is made
    page.route("**/tools/get_plan", lambda route: held.append(route), times=1)
    page.get_by_label("Variables", exact=True).fill("MODE=dev\nCOLOUR=blue")
    page.get_by_label("Before each start", exact=True).fill("echo instead")
    page.get_by_label("Before each start", exact=True).blur()
    eventually(lambda: page.title() and held)[0].continue_()
    log = start(page)
    expect(log).to_contain_text("instead")
    expect(log).not_to_contain_text("prepared")

    header = page.locator(".session-header")
    expect(header.locator(".warning")).to_have_text("The app could not start: the variable API_KEY is not set.")
    header.get_by_role("link", name="Set the variable").click()
    expect(page.get_by_label("Environment")).to_be_focused()
    page.keyboard.type("API_KEY=k")
    page.get_by_role("button", name="Save and restart").click()
    expect(log).to_contain_text("dev blue k")


def test_a_plan_that_was_only_looked_at_leaves_no_session(dashboard, host, api):
    page = form(dashboard)
    choose(page, "Choose a folder", host.project({"app.py": ""}))
    expect(page.locator(".plan")).to_contain_text("the entry")
    page.get_by_role("link", name="Sessions").click()
    eventually(lambda: not api.get("/sessions"))


def test_an_installed_package_is_browsed_and_searched(dashboard, host, launch):
    page = dashboard.open(launch(host.project({"app.py": ""})).id)
    source = dashboard.panel("Source")
    source.get_by_label("Installed package").fill("json")
    page.keyboard.press("Enter")
    source.get_by_role("link", name="decoder.py").click()
    expect(page.locator(".source")).to_contain_text("class JSONDecoder")
    source.get_by_label("Search the files").fill("class JSONEncoder(")
    source.get_by_role("link", name="encoder.py:").click()
    expect(page.locator(".source .marked")).to_contain_text("class JSONEncoder(")


def test_a_file_is_found_edited_compared_committed_and_discarded(dashboard, host, launch, tmp_path):
    folder = committed(host.project({"app.py": APP.encode(), "other.py": "x = 1\n"}))
    session = launch(folder, "--write")
    page = dashboard.open(session.id)
    source = dashboard.panel("Source")
    source.get_by_label("Search the files").fill("TOTAL / ")
    source.get_by_role("link", name="app.py:2").click()
    expect(page.locator(".source .marked")).to_contain_text("return total / people")
    source.get_by_label("Edit this file").click()
    source.get_by_label("The text of app.py").fill("def share(total, people):\n    return total / max(people, 1)")
    page.keyboard.press("Control+s")
    expect(page.locator(".source")).to_contain_text("max(people, 1)")
    session.call("write_file", path="other.py", content="x = 2\n")

    changes, dialog = dashboard.panel("Changes"), page.get_by_role("dialog")
    expect(changes.locator(".fold", has_text="app.py").locator(".new mark")).to_have_text(["max(", ", 1)"])
    changes.get_by_label("Discard the changes to other.py").click()
    dialog.get_by_role("button", name="Discard").click()
    expect(changes.get_by_role("heading", name="1 changed file")).to_be_visible()
    dashboard.tolerate("status of 403")
    changes.get_by_role("button", name="Commit").click()
    dialog.get_by_label("Title").fill("--Share")
    dialog.get_by_role("textbox", name="Branch").fill("mended")
    dialog.get_by_label("Push it").check()
    dialog.get_by_role("button", name="Commit").click()
    expect(dialog).to_contain_text("Start the session with --allow-pr")
    dialog.get_by_label("Push it").uncheck()
    dialog.get_by_role("button", name="Commit").click()
    expect(page.get_by_text("Committed on mended.")).to_be_visible()
    assert git(folder, "show", "--format=%s", "--name-only", "mended") == "--Share\n\napp.py\n"

    changes.get_by_role("button", name="Commit").click()
    dialog.get_by_role("radio", name="As a file").check()
    dialog.get_by_label("Title").fill("Share among nobody, é")
    with page.expect_download() as download:
        dialog.get_by_role("button", name="Commit").click()
    git(folder, "am", "--keep-cr", download.value.path())
    assert git(folder, "log", "-1", "--format=%s") == "Share among nobody, é\n"
    assert (folder / "app.py").read_bytes() == APP.replace("/ people", "/ max(people, 1)").encode()
    expect(dashboard.panel("Settings").locator(".deeds .item", has_text="edit file")).to_contain_text("app.py")


def test_a_watched_expression_follows_each_step(dashboard, launch):
    session = launch({"app.py": "n = 1\nn = 2\nn = 3\n"}, "--debug")
    session.call("debug_set_breakpoint", file="app.py", line=2)
    session.call("restart_process", wait=60_000)
    dashboard.open(session.id)
    source = dashboard.panel("Source")
    source.get_by_label("Watch a value").fill("n * 10")
    source.get_by_label("Watch a value").press("Enter")
    watched = source.get_by_role("region", name="Watched").locator(".variable")
    expect(watched).to_contain_text("n * 1010")
    source.get_by_label("Step over").click()
    expect(watched).to_contain_text("n * 1020")


def test_the_log_is_narrowed_by_level_and_downloaded(dashboard, launch):
    session = launch({"app.py": LEVELS})
    page = dashboard.open(session.id)
    logs = page.get_by_role("region", name="Logs")
    expect(logs.locator("[data-level]")).to_have_count(2)
    matches = logs.get_by_role("log", name="Matches").locator(".line")
    logs.get_by_label("Level").select_option("warning")
    expect(matches).to_have_count(2)
    logs.get_by_label("Search the whole log").fill("ODD")
    expect(matches).to_have_count(1)
    with page.expect_download() as download:
        logs.get_by_label("Download the log").click()
    assert download.value.path().read_text().splitlines() == session.lines("all")


def test_panes_resize_close_and_are_remembered(dashboard, launch):
    page = dashboard.open(launch({"app.py": ""}).id)
    chat, edge = page.get_by_role("region", name="Chat"), page.get_by_role("separator", name="the chat")
    before, place = chat.bounding_box()["width"], edge.bounding_box()
    page.mouse.move(place["x"] + 2, 400)
    page.mouse.down()
    page.mouse.move(place["x"] - 98, 400)
    page.mouse.up()
    edge.press("ArrowLeft")
    page.reload()
    assert round(chat.bounding_box()["width"] - before) == 124
    edge.press("Enter")
    page.reload()
    expect(page.get_by_role("log", name="Output")).to_be_visible()
    expect(chat).to_be_hidden()
    expect(dashboard.panel("Chat")).to_be_visible()


def test_twenty_windows_stay_live_and_one_that_is_not_in_front_notifies(dashboard, launch, api, model):
    session = launch({"app.py": "import sys\nfor line in sys.stdin: print('got', line)"})
    first = dashboard.open(session.id)
    pages = [first, *(dashboard.context.new_page() for _ in range(19))]
    for page in pages[1:]:
        page.goto(first.url)
        expect(page.get_by_role("log", name="Output")).to_contain_text("Started")
    api.post(f"/sessions/{session.id}/stdin", {"text": "news\n"})
    for page in pages:
        expect(page.get_by_role("log", name="Output")).to_contain_text("got news")

    model.play([say("Nothing.")])
    first.evaluate(NOTING)
    first.get_by_label("Notify me when").click()
    dashboard.ask("What is wrong?")
    assert eventually(lambda: first.evaluate("notes")) == ["The agent has answered"]
