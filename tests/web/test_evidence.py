"""Diagnoses in pictures, crashes as an inbox, and an app's data."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from tests.support.machine import eventually
from tests.support.texts import MARKUP

TROUBLED = """
    import threading, time
    stock, ledger, kept = threading.Lock(), threading.Lock(), []
    both = threading.Barrier(2)
    def sell():
        with stock:
            both.wait()
            with ledger: pass
    def refund():
        with ledger:
            both.wait()
            with stock: pass
    def total():
        return sum(number * number for number in range(300_000))  # long enough to be seen with no py-spy
    for work in (sell, refund):
        threading.Thread(target=work, name=work.__name__).start()
    print("ready")
    while True:
        total()
        kept.append(bytearray(30_000))
        time.sleep(0.01)
"""
PRICES = "import sys\nif sys.argv[1] == 'bad':\n    price = None\nelse:\n    price = 1\nprint(price + 1)\n"
FAILING = """
    import json, logging, sys
    for line in sys.stdin:
        try:
            json.loads(line)
        except ValueError:
            logging.exception("no JSON")
            print('127.0.0.1 - - "POST /orders?n=1 HTTP/1.1" 500 -')
"""


def diagnose(panel, symptom):
    panel.get_by_role("radio", name=symptom).check()
    panel.get_by_role("button", name="Diagnose").click()


def test_each_symptom_has_its_picture(dashboard, launch):
    session = launch({"app.py": TROUBLED, "prices.py": PRICES}, "--shell")
    session.printed("ready")
    page = dashboard.open(session.id)
    panel = dashboard.panel("Diagnose")
    diagnose(panel, "Stuck")
    ring = panel.locator(".waiting[data-ring]")
    expect(ring).to_have_count(2)
    expect(ring.filter(has_text="waits for ledger").locator("strong")).to_have_text(["thread sell", "thread refund"])
    diagnose(panel, "Growing")
    expect(panel.get_by_role("region", name="What keeps it")).to_contain_text("kept", timeout=120_000)
    panel.get_by_label("Command to measure").fill("python3 prices.py bad")
    panel.get_by_role("radio", name="Fails").check()
    panel.get_by_label("A like command that works").fill("python3 prices.py good")
    diagnose(panel, "Fails")
    expect(panel.locator(".only .text")).to_have_text(["price = None"])
    panel.get_by_label("Command to measure").fill("")
    diagnose(panel, "Slow")
    panel.locator("a.bar", has_text="total").first.click()
    expect(page.locator(".source .marked")).to_contain_text("return sum(number * number")


def test_a_crash_names_its_request_and_stays_resolved_until_it_comes_again(dashboard, launch, api):
    session = launch({"app.py": FAILING})

    def fail():
        api.post(f"/sessions/{session.id}/stdin", {"text": "{\n"})

    fail()
    page = dashboard.open(session.id)
    crashes = dashboard.panel("Crashes")
    expect(crashes.get_by_role("article").locator("header code")).to_have_text("POST /orders?n=1")
    expect(crashes.get_by_text("library frames, from")).to_be_visible()
    crashes.get_by_role("button", name="Resolve").click()
    expect(crashes.get_by_role("region", name="Resolved")).to_contain_text("JSONDecodeError")
    crashes.get_by_role("button", name="Watch for new ones").click()
    page.get_by_role("dialog").get_by_role("button", name="Watch").click()
    eventually(lambda: "on new crashes" in session.text("list_watches"))
    fail()
    expect(crashes.get_by_role("region", name="Resolved")).to_have_count(0)
    assert session.call("list_watches").data["watches"][0]["fired"] == 0
    expect(dashboard.panel("Settings").locator(".deeds")).to_contain_text("crash resolve")


def test_tables_rows_and_what_changed_since_a_checkpoint(dashboard, host, launch):
    folder = host.project(
        {
            "app.py": "",
            "add.py": "import sqlite3\nsqlite3.connect('shop.db').executescript('INSERT INTO orders VALUES (2)')",
        }
    )
    with closing(sqlite3.connect(folder / "shop.db")) as db, db:
        db.execute("CREATE TABLE orders (item)")
        db.execute("INSERT INTO orders VALUES (?)", [MARKUP])
    session = launch(folder, "--shell", "--write")
    eventually((host.data / "vaults" / session.id / "refs/marks/first-data").exists)
    session.sh("python3 add.py")
    session.call("checkpoint", name="one more")
    session.sh("python3 add.py")
    dashboard.tolerate("status of 400")
    dashboard.open(session.id)
    data = dashboard.panel("Data")
    changed = data.get_by_role("region", name="What changed")
    expect(changed.locator(".badge")).to_have_text("+2 rows")
    changed.get_by_label("Compare with").select_option(label="Since #1 one more")
    expect(changed.locator(".badge")).to_have_text("+1 row")
    data.get_by_role("button", name="orders").click()
    dashboard.stays_text(data.get_by_role("group", name="Rows"))
    data.get_by_role("textbox", name="Query").fill("DELETE FROM orders")
    data.get_by_role("textbox", name="Query").press("Control+Enter")
    expect(data.locator(".warning")).to_contain_text("readonly database")
