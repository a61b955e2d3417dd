"""The log viewer on a million lines."""

import pytest
from playwright.sync_api import expect

FLOOD = """
    import sys
    input()
    for start in range(0, 1_000_000, 250_000):
        print("\\n".join(f"row {n}" for n in range(start, start + 250_000)), flush=True)
        print(f"\\x1b[31mtrouble\\x1b[0m after {start}", file=sys.stderr, flush=True)
    while True:
        print("heard", input())
"""


def numbers(log):
    return log.locator("[data-number]").evaluate_all("(rows) => rows.map((row) => +row.dataset.number)")


def assert_one_small_window(log):
    shown = numbers(log)
    assert shown == list(range(shown[0], shown[0] + len(shown)))
    assert len(shown) <= 600


def scroll_until(page, log, pixels, reached):
    log.hover()
    for _ in range(600):
        if reached(numbers(log)):
            return assert_one_small_window(log)
        page.mouse.wheel(0, pixels)
        page.evaluate("new Promise(requestAnimationFrame)")
    raise AssertionError(f"scrolling ended at {numbers(log)[0]}")


@pytest.mark.slow
def test_a_million_lines(dashboard, launch):
    session = launch({"app.py": FLOOD})
    page = dashboard.open(session.id)
    log = page.get_by_role("log", name="Output")
    follow = page.get_by_role("button", name="Follow")
    expect(log).to_contain_text("Started")
    session.call("send_input", input="go")
    expect(page.get_by_text("1,000,005 lines")).to_be_visible()
    expect(log.locator("[data-number='1000005']")).to_be_in_viewport()
    assert_one_small_window(log)

    # Scrolling up brings earlier lines, and new ones no longer move the view.
    scroll_until(page, log, -1500, lambda shown: shown[0] < 999_000)
    session.call("send_input", input="one")
    expect(page.get_by_text("1,000,006 lines")).to_be_visible()
    expect(log).not_to_contain_text("heard one")
    scroll_until(page, log, 1500, lambda _: follow.is_hidden())
    session.call("send_input", input="two")
    expect(log.get_by_text("heard two")).to_be_in_viewport()

    page.get_by_label("Place in the log").fill("500000")
    expect(log.locator("[data-number='500000']")).to_be_in_viewport()
    follow.click()
    expect(log.get_by_text("heard two")).to_be_in_viewport()

    search = page.get_by_label("Search the whole log")
    search.fill("ROW 12345")
    expect(page.get_by_text("11 matching lines")).to_be_visible()
    page.get_by_role("log", name="Matches").get_by_role("link").first.click()
    for _ in ("clicked", "reloaded"):
        expect(log.locator(".marked .text")).to_have_text("row 12345")
        expect(log.locator(".marked")).to_be_in_viewport()
        assert_one_small_window(log)
        page.reload()

    page.get_by_role("radio", name="Errors").check()
    expect(log.locator(".text")).to_have_text([f"trouble after {n}" for n in range(0, 1_000_000, 250_000)])
    coloured, plain = log.locator(".text > span").first, log.locator(".text").first
    expect(coloured).to_have_text("trouble")
    expect(coloured).not_to_have_css("color", plain.evaluate("(text) => getComputedStyle(text).color"))


def test_a_filter_reaches_back_over_gaps(dashboard, launch):
    app = """
        import sys
        for burst in range(3):
            print("\\n".join(f"bad {burst * 400 + n}" for n in range(400)), file=sys.stderr, flush=True)
            print("fine\\n" * 50_000, flush=True)
    """
    session = launch({"app.py": app})
    session.exited()
    page = dashboard.open(session.id)
    page.get_by_role("radio", name="Errors").check()
    log = page.get_by_role("log", name="Output")
    expect(log.get_by_text("bad 1199")).to_be_in_viewport()
    log.hover()
    for _ in range(600):
        shown = [int(text.split()[1]) for text in log.locator(".text").all_text_contents()]
        assert shown == list(range(shown[0], shown[0] + len(shown)))
        if shown[0] == 0:
            break
        page.mouse.wheel(0, -1500)
    assert shown[0] == 0
