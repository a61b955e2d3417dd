"""Whatever an app or a model prints stays text. The fixture fails on any script, dialog or outside request."""

import shlex

from playwright.sync_api import expect

from tests.support.model import call, say
from tests.support.texts import MARKUP

FILE = f"{MARKUP} #?%20.html"
REPLY = f"""{MARKUP} <script>alert(2)</script>

![picture](http://127.0.0.1:9/seen.png) [run](javascript:alert(3)) [leave](#token=stolen) [data](data:text/html,x)

| a | b |
|--:|:-:|
| {MARKUP} | [docs](http://127.0.0.1:9/docs) |

```"><b class=planted>
{MARKUP}
```
"""
APP = f"""
print({MARKUP!r})
print("\\x1b]8;;javascript:alert(4)\\x1b\\\\linked\\x1b]8;;\\x1b\\\\ \\x1b[2J\\x1b[38;2;1;2mplain\\x1b[38m")
print("File \\"javascript:alert(5)\\", line 1")
print({MARKUP!r}, end="")
input()
"""


def test_each_panel(dashboard, launch, model, api):
    model.play([call("read_file", path=FILE) + call("exec_shell", **{MARKUP: MARKUP}), say(REPLY)])
    session = launch({"app.py": APP, FILE: MARKUP}, "--shell")
    api.request("PATCH", f"/sessions/{session.id}", json={"name": MARKUP, "env": {"<b>": "x"}})
    page = dashboard.open(session.id)

    def stays_text(place, text=MARKUP):
        dashboard.stays_text(place, text)
        links = page.locator("main a").evaluate_all("(links) => links.map((a) => a.getAttribute('href'))")
        assert {link for link in links if not link.startswith("#/")} <= {
            "http://127.0.0.1:9/docs",
            "http://127.0.0.1:9/seen.png",
        }

    stays_text(page.get_by_role("heading", level=1))
    log = page.get_by_role("log", name="Output")
    stays_text(log.locator(".line").last)
    stays_text(log, "linked plain")
    page.get_by_label("Search the whole log").fill(MARKUP)
    stays_text(page.locator("mark"))

    chat = dashboard.ask(MARKUP)
    stays_text(chat.locator(".items td").first, MARKUP.replace("&amp;", "&"))
    stays_text(chat.locator(".items .markdown pre"))
    stays_text(chat.locator(".question"))
    for card in chat.locator(".tool").all():
        stays_text(card)
    expect(chat.get_by_role("link", name="docs")).to_have_attribute("rel", "noopener noreferrer")

    dashboard.panel("Source").get_by_role("link", name=FILE).click()
    expect(page.locator(".viewer .strip code")).to_have_text(FILE)
    stays_text(page.get_by_role("group", name="Source"))

    shell = dashboard.panel("Shell")
    shell.get_by_role("textbox").fill(f"echo {shlex.quote(MARKUP)}")
    page.keyboard.press("Enter")
    stays_text(shell.locator("pre"))

    stays_text(dashboard.panel("Settings"), "Now set: <b>")
    page.get_by_label("Remove the session").click()
    stays_text(page.get_by_role("dialog"))
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Sessions").click()
    stays_text(page.locator("tbody"))
