"""The whole story in a browser, on an app whose every name and value is hostile."""

import json

from playwright.sync_api import expect

from tests.support.machine import eventually
from tests.support.model import call, say
from tests.support.texts import MARKUP

FILE = "<b class=planted>.py"
APP = f"""\
import logging, sys

def share(bill, people):
    total = bill["cents"]
    each = total // people
    return each

sys.reflexive.set_state({MARKUP!r}, {{"inner": [{MARKUP!r}]}})
for line in sys.stdin:
    try:
        print("each pays", share({{"cents": 1200, "note": [{MARKUP!r}]}}, int(line)))
    except ZeroDivisionError:
        try:
            raise ValueError({MARKUP!r})
        except ValueError:
            logging.exception("No share")
"""
# The browser's own private folder stands in for the one that a person picks, since no test can click that picker.
PICK = """async ([name, text]) => {
    window.showDirectoryPicker = () => navigator.storage.getDirectory();
    const file = await (await showDirectoryPicker()).getFileHandle(name, {create: true});
    const before = await (await file.getFile()).text();
    const stream = await file.createWritable();
    await stream.write(text);
    await stream.close();
    return before;
}"""


def send(api, session, line):
    api.request("POST", f"/sessions/{session}/stdin", json={"text": f"{line}\n"})


def test_from_an_upload_to_a_proven_fix(dashboard, host, api, model):
    page = dashboard.open()
    page.get_by_role("link", name="New session").click()
    page.get_by_label("Runs in").select_option("local")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(host.project({FILE: APP}))
    for grant in ("write", "shell", "debug", "inject"):
        page.locator(f"[type=checkbox][value={grant}]").check()
    page.get_by_label("Allowed hosts").fill("one.example, *.two.example")
    page.get_by_role("button", name="Start session").click()
    expect(page.locator(".session-header .status")).to_have_text("Running", timeout=120_000)
    [info] = api.get("/sessions")
    assert info["allow_hosts"] == ["one.example", "*.two.example"]

    send(api, info["id"], 0)
    see_the_crash(dashboard)
    debug_beside_another_client(dashboard, api, info["id"])
    trace_a_call(dashboard, api, info["id"])
    watch_and_monitor(dashboard, api, info["id"], model)
    have_it_fixed(dashboard, model)
    roll_back_and_apply(dashboard)
    apply_only_to_the_project(dashboard, api, info["id"])

    page.get_by_role("link", name="Sessions").click()
    for _ in ("as it was pushed", "as it was stored"):
        expect(page.locator("[data-column=Attention]").last.locator(".badge")).to_have_text(["1 crash", "1 change"])
        expect(page.locator("[data-column=Memory] .chart")).to_be_visible()
        feed = page.get_by_role("region", name="Activity")
        expect(feed.locator(".kind")).to_have_text(["PROVENstale", "Triggered", "Crash"])
        dashboard.stays_text(feed)
        page.reload()


def see_the_crash(dashboard):
    expect(dashboard.page.locator(".tab .count:not(:empty)")).to_have_text("1")
    crashes = dashboard.panel("Crashes")
    dashboard.stays_text(crashes.get_by_role("heading"))
    expect(crashes).to_contain_text("Caused by ZeroDivisionError")
    frame = crashes.locator(".fold", has_text="each = total // people").first
    expect(frame.locator(".marked")).to_contain_text("each = total // people")
    expect(frame.locator(".variable", has_text="people").locator(".value")).to_have_text("0")
    dashboard.stays_text(frame, "<img src=x")
    frame.get_by_role("link").click()
    expect(dashboard.page.locator(".source .marked")).to_contain_text("total // people")


def debug_beside_another_client(dashboard, api, session):
    dashboard.tolerate("status of 409")  # the page lists a stop's threads, just as the other client steps
    page, source = dashboard.page, dashboard.panel("Source")
    current, variables = source.locator(".line[aria-current]"), source.get_by_role("region", name="Variables")
    source.get_by_label("Breakpoint at line 4", exact=True).click(button="right")
    page.get_by_role("dialog").get_by_label("Condition").fill("people == 3")
    page.keyboard.press("Enter")
    expect(source.locator(".gutter .dot")).to_have_attribute("data-status", "bound")
    send(api, session, "2\n3")
    expect(current).to_contain_text('total = bill["cents"]')
    expect(page.locator(".session-header .status")).to_have_text("Paused")
    expect(variables.locator(".variable", has_text="people").locator(".value")).to_have_text("3")
    variables.get_by_text("bill", exact=True).click()
    variables.locator(".name", has_text="note").click()
    dashboard.stays_text(variables.locator("details details .variables"), "<img src=x")

    page.keyboard.press("F10")
    expect(current).to_contain_text("each = total // people")
    expect(variables.locator(".changed")).to_have_text("1200")
    expect(variables.locator("details details .variables")).to_contain_text("<img src=x")
    api.call(session, "debug_step_over")
    expect(current).to_contain_text("return each")
    source.get_by_label("Expression").fill("each + 1")
    page.keyboard.press("Enter")
    expect(source.get_by_role("log", name="Evaluations").locator(".value")).to_have_text("401")
    source.get_by_role("button", name="<module>").first.click()
    expect(current).to_contain_text("each pays")
    expect(variables.locator(".name", has_text="line")).to_be_visible()

    source.get_by_label("Breakpoint at line 4", exact=True).click()
    expect(source.locator(".dot")).to_have_count(0)
    page.keyboard.press("c")
    expect(page.locator(".session-header .status")).to_have_text("Running")
    expect(current).to_have_count(0)


def trace_a_call(dashboard, api, session):
    page = dashboard.page
    page.get_by_role("button", name="Trace", exact=True).click()
    page.get_by_role("dialog").get_by_label("Function", exact=True).fill("share")
    page.get_by_label("Calls").fill("1")
    page.keyboard.press("Enter")
    trace = page.get_by_role("region", name="Trace")
    expect(trace).to_contain_text("Waiting for the app to call it")
    send(api, session, 4)
    expect(trace.locator(".effect")).to_contain_text(["total=1200", "each=300"])
    dashboard.stays_text(trace, "<img src=x")


def watch_and_monitor(dashboard, api, session, model):
    model.play([say("That is a share.")])
    line = dashboard.panel("Logs").locator(".line", has_text="each pays 300")
    line.hover()
    line.get_by_title("Watch for lines like this").click()
    dashboard.page.get_by_role("link", name="See watches").click()
    monitor = dashboard.page.get_by_role("region", name="Monitor")
    send(api, session, 6)
    expect(monitor.locator(".item code")).to_have_text(r"each pays \d+")
    eventually(lambda: api.get("/overview")["feed"][0]["data"].get("answer") == "That is a share.")
    monitor.get_by_label("Remove watch").click()
    monitor.get_by_role("button", name="New watch").click()
    form = dashboard.page.get_by_role("dialog")
    form.get_by_label("A metric").check()
    form.get_by_label("Over").fill("9000")
    form.get_by_label("Prompt").fill(MARKUP)
    form.get_by_role("button", name="Add watch").click()
    expect(monitor.locator(".item strong")).to_have_text(["CPU over 9,000%"])
    dashboard.stays_text(monitor.locator(".item"))
    expect(monitor.get_by_role("figure", name="Memory").locator("strong")).to_contain_text("MB")
    dashboard.stays_text(monitor.get_by_role("region", name="App state"))


def have_it_fixed(dashboard, model):
    check = f"# {MARKUP}\necho '<b class=planted>'; grep -c 'max(people' *.py"
    model.play(
        [
            call("edit_file", path=FILE, old_string="// people", new_string=f"// max(people, 1)  # {MARKUP}"),
            call("prove_fix", command=check),
            say("Mended:\n\n```python\nreturn 1\n```"),
        ]
    )
    dashboard.panel("Crashes").get_by_role("button", name="Explain and fix").click()
    dashboard.page.wait_for_url(lambda url: "conversation=" in url)
    changes = dashboard.panel("Changes")
    expect(dashboard.page.locator(".items pre [data-token=k]")).to_have_text("return", timeout=120_000)
    assert "Explain the cause of crash 1, and fix it." in json.dumps(model.requests[0])
    dashboard.stays_text(changes.locator("[data-change=added]"))
    expect(changes.locator("[data-change=removed] .number")).to_have_text("5")
    expect(changes.get_by_role("group", name="Before")).to_contain_text("exit 1")
    expect(changes.get_by_role("group", name="After")).to_contain_text("exit 0")
    dashboard.stays_text(changes.get_by_role("group", name="After"), "<b class=planted>")
    with dashboard.page.expect_download() as patch:
        changes.get_by_role("button", name="Download patch").click()
    assert "+    each = total // max(people, 1)" in patch.value.path().read_text()


def roll_back_and_apply(dashboard):
    page, changes = dashboard.page, dashboard.panel("Changes")
    dialog = page.get_by_role("dialog")
    page.get_by_label("Remove the session").click()
    expect(dialog).to_contain_text("Changes to 1 file were never applied")
    dialog.get_by_role("button", name="See the changes").click()
    for checkpoint, heading, stale in (
        ("Before “Explain", "No changes", 1),
        ("Before a rollback", "1 changed file", 0),
    ):
        changes.locator(".item", has_text=checkpoint).get_by_role("button").click()
        dialog.get_by_role("button", name="Roll back").click()
        expect(changes.get_by_role("heading", name=heading)).to_be_visible()
        expect(changes.get_by_text("stale", exact=True)).to_have_count(stale)

    dashboard.page.evaluate(PICK, [FILE, APP + "# mine\n"])
    changes.get_by_role("button", name="Apply").click()
    dialog.get_by_role("button", name="Choose the folder").click()
    expect(dialog).to_contain_text("is not as it was uploaded")
    assert page.evaluate(PICK, [FILE, APP]) == APP + "# mine\n"
    dialog.get_by_role("button", name="Choose the folder").click()
    expect(changes.get_by_role("heading", name="No changes")).to_be_visible()
    assert page.evaluate(PICK, [FILE, ""]) == APP.replace("// people", f"// max(people, 1)  # {MARKUP}")


def apply_only_to_the_project(dashboard, api, session):
    page, dialog = dashboard.page, dashboard.page.get_by_role("dialog")
    page.evaluate("async (name) => (await showDirectoryPicker()).removeEntry(name)", FILE)
    api.call(session, "write_file", path="new.txt", content="It would fit any folder.")
    page.get_by_role("button", name="Apply").click()
    dialog.get_by_role("button", name="Choose the folder").click()
    expect(dialog).to_contain_text("Is it the project's folder?")
    page.keyboard.press("Escape")
