"""Debian's Chromium on the dashboard. A test fails on any console error and on any request to another site."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.needs import need
from tests.support.texts import MARKUP

WAIT_MS = 30_000


@contextmanager
def chromium():
    path = need("chromium")
    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


class Dashboard:
    """One browser profile, with one page, for the server that `api` speaks to."""

    def __init__(self, browser, api, **options):
        self.api = api
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
        self.context.set_default_timeout(WAIT_MS)
        self.page = self.context.new_page()
        self.faults, self._tolerated = [], []
        self.page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("dialog", lambda dialog: self.faults.append(f"A dialog: {dialog.message}"))
        # With a function in place of a pattern, every request would wait until the test next calls Playwright.
        self.context.route(re.compile(f"^(?!{re.escape(api.url)}/)"), self._refuse)

    def _refuse(self, route):
        self.faults.append(f"A request to {route.request.url}")
        route.abort()

    def tolerate(self, text):
        """Chromium logs each refused request as an error, so a test of a refusal names it."""
        self._tolerated.append(text)

    def open(self, session=None):
        """Follow the link that the command line prints."""
        self.page.goto(f"{self.api.url}/#token={self.api.token}" + (f"&session={session}" if session else ""))
        expect(self.page.get_by_role("heading", level=1)).to_be_visible()
        return self.page

    def panel(self, title):
        """Open one of a session's tabs."""
        self.page.get_by_role("navigation", name="Panels").get_by_role("link", name=title).click()
        return self.page.get_by_role("region", name=title)

    def ask(self, question):
        box = self.page.get_by_label("Question for the agent")
        box.fill(question)
        box.press("Enter")
        return self.page.get_by_role("region", name="Chat")

    def stays_text(self, place, text=MARKUP):
        expect(place).to_contain_text(text)
        expect(self.page.locator(":is(main, dialog) :is(img, script, b, iframe, .planted)")).to_have_count(0)

    def close(self):
        faults = [fault for fault in self.faults if not any(text in fault for text in self._tolerated)]
        self.context.close()
        assert not faults, faults
