"""With only `docker compose up` and a browser: from a project that needs PostgreSQL to its proven fix."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import Dashboard
from tests.support.forges import committed, git
from tests.support.machine import write_files
from tests.support.model import call
from tests.support.stack import new_stack
from tests.web.test_new_session import choose

SHOP = {
    "compose.yaml": """
        services:
          web: {build: ., command: sh -c "python migrate.py && python app.py"}
          db: {image: "postgres:16", environment: {POSTGRES_DB: shop}}
          cache: {image: "redis:7"}
    """,
    "db.py": """
        import subprocess
        def sql(text):
            return subprocess.check_output(["psql", "-h", "db", "-Atqc", text], text=True).strip()
    """,
    "migrate.py": "import db; db.sql('CREATE TABLE IF NOT EXISTS orders (total int)')",
    "orders.py": """
        import db
        def takings():
            return int(db.sql("SELECT sum(total) FROM orders"))
    """,
    "app.py": "import db, time; print('open with', db.sql('SELECT count(*) FROM orders'), 'orders'); time.sleep(600)",
}
ERROR = """Traceback (most recent call last):
  File "/srv/shop/orders.py", line 3, in takings
    return int(db.sql("SELECT sum(total) FROM orders"))
ValueError: invalid literal for int() with base 10: ''
"""
SCRIPT = [
    call("write_file", path="test_orders.py", content="import orders\n\nassert orders.takings() == 0\n")
    + call("submit_reproduction", command="python3 test_orders.py", expect="ValueError"),
    call("edit_file", path="orders.py", old_string="sum(total)", new_string="coalesce(sum(total), 0)")
    + call(
        "submit_repair", title="Count no orders as no takings", cause="A sum of no rows is NULL.\n---\ndiff --git a"
    ),
]
LONG = 800_000


@pytest.mark.slow
def test_a_project_with_a_database_comes_up_and_a_pasted_error_ends_in_a_commit(browser, tmp_path):
    folder = committed(write_files(tmp_path / "shop", SHOP))
    with new_stack(tmp_path / "stack") as stack:
        stack.up()
        stack.play(SCRIPT)
        dashboard = Dashboard(browser, stack.client())
        page = dashboard.open()
        page.get_by_role("link", name="New session").click()
        choose(page, "Choose a folder", folder)
        expect(page.get_by_label("Services", exact=True)).to_have_value("postgresql@16 redis@7", timeout=LONG)
        page.get_by_role("button", name="Start session").click()
        expect(page.get_by_role("log", name="Output")).to_contain_text("open with 0 orders", timeout=LONG)
        expect(dashboard.panel("Data").locator(".fold .badge")).to_have_text(["ready", "ready"])

        changes, dialog = dashboard.panel("Changes"), page.get_by_role("dialog")
        changes.get_by_role("button", name="Fix an error").click()
        dialog.get_by_label("The error").fill(ERROR)
        dialog.get_by_role("button", name="Reproduce and fix").click()
        expect(changes.get_by_label("Prove: done")).to_be_visible(timeout=LONG)
        with page.expect_download() as download:
            changes.get_by_role("button", name="Download the fix").click()
        git(folder, "am", download.value.path())
        dashboard.close()
    assert (
        git(folder, "show", "--format=%s", "--name-only")
        == "Count no orders as no takings\n\norders.py\ntest_orders.py\n"
    )
    assert "coalesce(sum(total), 0)" in (folder / "orders.py").read_text()
