"""Single sign-on, sharing, tokens and the admin page."""

import json
import re

import pytest
from playwright.sync_api import expect

from reflexbox.client import Client
from reflexbox.errors import Problem
from tests.support.browser import Dashboard
from tests.support.machine import Machine
from tests.support.team import SERVER, Team, identity_provider, logging_in, preview_host
from tests.support.texts import MARKUP


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with identity_provider() as provider:
        made = Team(tmp_path_factory.mktemp("team"), provider)
        yield made
        made.machine.close()


@pytest.fixture
def browser_of(browser):
    opened = []
    yield lambda user: opened.append(Dashboard(browser, user)) or opened[-1]
    for each in opened:
        each.close()


def test_someone_with_only_single_sign_on_logs_a_terminal_in(team, browser_of, tmp_path):
    dashboard, laptop = browser_of(Client(team.url, "")), Machine(tmp_path)
    page = dashboard.page
    # The provider's page asks other sites for its styles.
    page.route(
        lambda url: not url.startswith(team.url),
        lambda route: route.continue_() if route.request.url.startswith(team.provider.url) else route.fulfill(body=""),
    )
    team.provider.knows("kim")
    team.provider.knows("outsider", email="outsider@elsewhere.example")
    with logging_in(laptop, team.url) as login:
        page.goto(login.stderr.readline().split()[1])
        code = re.search(r"code (\S+)\.", login.stderr.readline())[1]
        for subject, said in (("outsider", "may not use this server"), ("kim", code)):
            page.get_by_role("link", name="Sign in with single sign-on").click()
            page.get_by_placeholder("sub").fill(subject)
            page.get_by_role("button", name="Authorize").click()
            expect(page.get_by_text(said)).to_be_visible()
        page.get_by_role("button", name="Approve").click()
        assert "as kim@team.example" in login.stdout.read()
    assert dashboard.context.cookies(team.url) == []

    terminal = Client(**json.loads((laptop.data / "login.json").read_text()))
    ours = Client(team.url, page.evaluate("localStorage['reflexbox.token']"))
    page.get_by_role("link", name="kim@team.example").click()
    page.get_by_role("row", name="Terminal on").get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_label("Sign out").click()
    expect(page.get_by_label("Token or link")).to_be_visible()
    for ended in (terminal, ours):
        with pytest.raises(Problem, match="no longer valid"):
            ended.get("/me")


def test_sharing_shows_a_guest_only_what_they_may_do(team, browser_of):
    ada, bob = team.add("ada"), team.add("bob")
    session = team.session(ada, grants=["shell", "debug"], app=SERVER)
    session_id = session.rpartition("/")[2]
    preview_host(ada, session)
    hers, his = browser_of(ada).open(session_id), browser_of(bob)
    his.tolerate("status of 404")  # a stream that reconnects as the share ends
    page = his.open()

    # Her link, pasted to him, leaves him who he is, and is used up.
    ticket = ada.post("/tickets")
    page.goto(f"{team.url}/#token={ticket['ticket']}&session={session_id}")
    expect(page.get_by_text("There is no such session")).to_be_visible()

    hers.get_by_role("button", name="Share").click()
    hers.get_by_label("Colleague").select_option("bob")
    hers.get_by_role("dialog").get_by_role("button", name="Share", exact=True).click()
    expect(page.get_by_text("ada's · you may view")).to_be_visible()
    for title in ("Source", "Crashes", "Changes", "Monitor", "Reviews", "Settings", "Logs"):
        expect(his.panel(title).get_by_role("status").filter(has_text="Reading")).to_have_count(0)
        acts = re.compile("Restart|Stop|Share|Remove|Fork|New |Roll|Review the|Grant|Save|Pause|Trace|Add a|Ask")
        expect(page.get_by_role("main").get_by_role("button", name=acts)).to_have_count(0)
    expect(page.get_by_role("link", name=re.compile("Preview|Shell"))).to_have_count(0)
    expect(page.get_by_role("textbox")).to_have_count(0)

    hers.get_by_label("What bob may do").select_option("control")
    for role, name in (("button", "Restart"), ("link", "Preview"), ("link", "Shell")):
        expect(page.get_by_role(role, name=name)).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Share|Remove the|Fork"))).to_have_count(0)
    hers.get_by_label("Stop sharing with bob").click()
    expect(page.get_by_text("no longer shared with you")).to_be_visible()
    with pytest.raises(Problem, match="has been used"):
        bob.post("/sign-in/redeem", ticket)

    page.goto(f"{team.url}/#token={ada.token}")
    page.get_by_role("button", name="Stay bob").click()
    expect(page.get_by_role("navigation", name="Account")).to_have_text("bob")
    ada.request("DELETE", session)


def test_the_admin_page(team, browser_of):
    admin = browser_of(team.admin)
    page = admin.open()
    page.get_by_role("link", name="Admin").click()
    page.get_by_role("button", name="New user").click()
    page.get_by_label("Name").fill("zoe")
    page.get_by_role("button", name="Add", exact=True).click()
    zoe = Client(team.url, page.get_by_label("Token", exact=True).input_value())
    page.get_by_role("button", name="Done").click()
    zoe.post("/tokens", {"name": MARKUP[:100]})
    theirs = browser_of(zoe)
    theirs.tolerate("status of 401")
    expect(theirs.open().get_by_role("link", name="Admin")).to_have_count(0)
    expect(page.get_by_role("region", name="Workers")).to_contain_text("chat")

    page.get_by_role("row", name="zoe").get_by_role("button", name="Disable").click()
    page.get_by_role("dialog").get_by_role("button", name="Disable").click()
    expect(theirs.page.get_by_text("expired, or been revoked")).to_be_visible()
    page.get_by_label("Only this user").fill("zoe")
    page.get_by_label("Only this user").press("Enter")
    trail = page.get_by_role("region", name="Audit trail")
    expect(trail.locator("tbody tr")).to_have_count(1)
    admin.stays_text(trail, "<img")
