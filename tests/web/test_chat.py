"""Conversations, and what a dropped connection does to them and to the log."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.sync_api import expect

from reflexbox.client import Client
from tests.support.browser import Dashboard
from tests.support.model import call, fail, say


class Cable:
    """Relays a loopback port to the server, and can be pulled out."""

    def __init__(self, url):
        self._server = ("127.0.0.1", urlsplit(url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.plugged = True
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if not self.plugged:
                    near.close()
                    continue
                far = socket.create_connection(self._server)
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with source, suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def pull(self):
        self.plugged = False
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.pull()
        self._listener.close()


def test_a_reply_streams_survives_a_reload_and_is_cancelled(dashboard, launch, model):
    model.play([call("list_directory"), say("So far **so good**, and " + "on " * 20).but(fault="stall")])
    page = dashboard.open(launch({"app.py": ""}).id)
    chat = dashboard.ask("Go on")
    expect(chat.locator(".draft strong")).to_have_text("so good")
    page.reload()
    expect(chat.locator(".draft strong")).to_have_text("so good")
    expect(chat.locator(".tool")).to_have_count(1)
    page.get_by_role("link", name="Sessions").click()
    expect(page.locator("tbody")).to_contain_text("Thinking")
    page.go_back()
    chat.get_by_role("button", name="Cancel").click()
    expect(chat).to_contain_text("The run was cancelled.")
    expect(chat.get_by_role("button", name="Cancel")).to_be_hidden()


def test_conversations_are_kept_apart_and_have_links(dashboard, launch, model):
    model.play([say("The first answer."), fail(401)])
    page = dashboard.open(launch({"app.py": ""}).id)
    chat = dashboard.ask("First question")
    expect(chat.locator(".items")).to_have_text("The first answer.")
    assert "in a browser" in model.requests[0].last and "--write" not in model.requests[0].last
    chat.get_by_role("button", name="New conversation").click()
    expect(chat.get_by_text("Ask the agent")).to_be_visible()
    dashboard.ask("Second question")
    expect(chat.locator(".warning")).to_contain_text("Check ANTHROPIC_API_KEY")
    expect(chat.locator(".question")).to_have_text(["Second question"])
    chat.get_by_role("combobox").select_option(label="First question")
    page.reload()
    expect(chat.locator(".items")).to_have_text("The first answer.")


def test_a_dropped_connection_leaves_no_gap_and_no_repeat(browser, api, launch, model):
    model.play([say("Before."), call("send_input", input="two"), say("Meanwhile."), say("After.")])
    session = launch({"app.py": "while True: print(input())"}, "--shell")
    cable = Cable(api.url)
    dashboard = Dashboard(browser, Client(cable.url, api.token))
    dashboard.tolerate("net::ERR_")
    page = dashboard.open(session.id)
    lines = page.locator(".line[data-stream=stdout] .text")
    session.call("send_input", input="one")
    chat = dashboard.ask("1")
    expect(lines).to_have_text(["one"])
    expect(chat.locator(".items")).to_have_text(["Before."])

    cable.pull()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    session.call("chat", message="2")
    cable.plugged = True
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    dashboard.ask("3")
    session.call("send_input", input="three")
    expect(lines).to_have_text(["one", "two", "three"])
    expect(chat.locator(".items .markdown")).to_have_text(["Before.", "Meanwhile.", "After."])
    expect(chat.locator(".tool")).to_have_count(1)
    dashboard.close()
    cable.close()
