"""Signing in, the overview, and a session's controls."""

from playwright.sync_api import expect

ECHO = "while True: print('heard', input('say: '))"


def test_signing_in_and_out(dashboard, api):
    dashboard.tolerate("status of 401")
    page = dashboard.page
    page.goto(f"{api.url}/#/new")
    box = page.get_by_label("Token or link")
    for wrong in ("wrong", "wrông ✓"):
        box.fill(wrong)
        box.press("Enter")
        expect(page.get_by_text("did not accept that token")).to_be_visible()
    box.fill(f"{api.url}/#token={api.token}")
    box.press("Enter")
    expect(page.get_by_role("heading", name="New session")).to_be_visible()
    page.get_by_label("Sign out").click()
    expect(box).to_be_visible()
    assert api.token not in page.evaluate("JSON.stringify(localStorage)")

    dashboard.open()
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    assert api.token not in page.url
    assert dashboard.context.cookies() == []


def test_the_overview_is_pushed_filtered_and_used_by_keyboard(dashboard, launch):
    page = dashboard.open()
    launch({"app.py": ECHO})
    failing = launch({"app.py": "raise SystemExit(3)"})
    rows = page.locator("tbody tr")
    expect(rows).to_contain_text(["Exited 3", "Running"])
    page.keyboard.press("/")
    page.keyboard.type("python exited")
    page.reload()
    expect(rows).to_contain_text(["Exited 3"])
    expect(rows).to_have_count(1)
    rows.get_by_role("link").press("Enter")
    expect(page.get_by_role("log", name="Output")).to_be_visible()
    page.keyboard.press("2")
    expect(page.get_by_role("group", name="Source")).to_contain_text("raise SystemExit(3)")
    failing.remove()
    expect(page.get_by_text("This session was removed")).to_be_visible()


def test_the_controls(dashboard, launch):
    session = launch({"app.py": ECHO, "other.py": "import os; print('the other', os.environ['WHO'])"})
    page = dashboard.open(session.id)
    log = page.get_by_role("log", name="Output")
    expect(log).to_contain_text("say:")
    page.get_by_label("Input for the app").fill("hello")
    page.keyboard.press("Enter")
    expect(log).to_contain_text("heard hello")

    page.get_by_role("button", name="Restart").click()
    expect(log.get_by_text("Started")).to_have_count(2)
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.get_by_text("App stopped")).to_be_visible()
    page.get_by_role("button", name="Start", exact=True).click()
    expect(log.get_by_text("Started")).to_have_count(3)

    dashboard.panel("Shell").get_by_role("button", name="Grant shell").click()
    expect(page.get_by_placeholder("Type a command")).to_be_visible()
    settings = dashboard.panel("Settings")
    settings.get_by_role("checkbox", name="Write").check()
    expect(page.locator(".summary .badge")).to_contain_text(["shell", "write"])
    settings.get_by_label("Entry").fill("other.py")
    settings.get_by_label("Environment").fill("WHO=one")
    settings.get_by_role("button", name="Save and restart").click()
    expect(log).to_contain_text("the other one")

    page.get_by_label("Remove the session").click()
    page.get_by_role("button", name="Keep it", exact=True).click()
    assert session.info()["grants"] == ["shell", "write"]
    page.get_by_label("Remove the session").click()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("No sessions yet")).to_be_visible()


def test_a_stopped_session_sleeps_until_it_is_asked_to_wake(dashboard, launch):
    session = launch({"app.py": "print('kept'); input()"})
    page = dashboard.page
    page.clock.install()
    dashboard.open(session.id)
    log = page.get_by_role("log", name="Output")
    expect(log).to_contain_text("kept")
    dashboard.panel("Source").get_by_text("kept").wait_for()
    asked = []
    page.on("request", lambda request: f"/sessions/{session.id}/" in request.url and asked.append(request.url))
    page.get_by_label("Stop the session").click()
    expect(page.get_by_text("Stopped", exact=True)).to_be_visible()
    page.clock.fast_forward(60_000)  # past any retry
    dashboard.panel("Logs")
    expect(log).to_contain_text("kept")
    page.reload()
    wake = page.get_by_role("button", name="Wake the sandbox")
    expect(wake).to_be_visible()
    assert {url.rpartition("/")[2] for url in asked} <= {"stop", "conversations", "approvals?state=pending"}
    assert session.info()["state"] == "stopped"
    wake.click()
    expect(log).to_contain_text("kept")
    assert session.info()["app"]["state"] == "exited"


def test_no_view_is_wider_than_a_phone(dashboard, launch):
    session = launch({"app.py": f"print('{'wide' * 200}')"}, "--shell")
    page = dashboard.open(session.id)
    page.set_viewport_size({"width": 360, "height": 700})
    too_wide = "[document.body, document.querySelector('main')].some((e) => e.scrollWidth > innerWidth)"
    for title in [
        "Logs",
        "Source",
        "Crashes",
        "Diagnose",
        "Changes",
        "Data",
        "Monitor",
        "Reviews",
        "Shell",
        "Settings",
        "Chat",
    ]:
        expect(dashboard.panel(title)).to_be_in_viewport(ratio=0.99)
        assert not page.evaluate(too_wide), title
    for name, sign in (("Sessions", "tbody"), ("New", "form")):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator(f".page {sign}")).to_be_visible()
        assert not page.evaluate(too_wide), name


def test_a_link_opens_any_line_of_a_long_file(dashboard, launch):
    session = launch({"app.py": "", "notes/long.txt": "".join(f"text {n}\n" for n in range(1, 9001))})
    page = dashboard.open(session.id)
    page.goto(f"{session.api.url}/#/sessions/{session.id}/files?path=notes/long.txt&line=8500")
    # An expectation that misses takes a snapshot of the page, which for this many lines outlasts its timeout.
    marked, chosen = page.locator(".source .marked"), page.locator(".tree [aria-current]")
    for each in (marked, chosen):
        each.wait_for()
    assert (marked.locator(".text").text_content(), chosen.text_content()) == ("text 8500", "long.txt")
    assert 0 < marked.bounding_box()["y"] < page.viewport_size["height"]
