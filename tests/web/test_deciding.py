"""What is left to a person: reviews, approvals, applying and forking."""

from playwright.sync_api import expect

from tests.support.machine import eventually
from tests.support.model import call, say
from tests.support.texts import MARKUP

APP = "def share(total, people):\n    return total / people  # <b class=planted>\n"
CHECK = "python3 -c 'import app; app.share(1, 0)'"
STEPS = {
    "submit_questions": {"questions": [{"line": 2, "dimension": "ERROR_HANDLING", "severity": "high", "text": MARKUP}]},
    "submit_screening": {"keep": [1]},
    "submit_finding": {
        "defect": True,
        "title": MARKUP,
        "explanation": MARKUP,
        "command": CHECK,
        "expect": "ZeroDivisionError",
    },
    "submit_fix": {"summary": MARKUP, "edits": [{"path": "app.py", "old_string": "/ people", "new_string": "/ 2"}]},
}


def reviewer(request):
    if len(request["messages"]) > 1:
        return say("Done.")
    step = next(tool["name"] for tool in request["tools"] if tool["name"] in STEPS)
    return call(step, **STEPS[step])


def test_a_finding_is_replayed_fixed_and_applied_through_the_link(dashboard, launch, model):
    model.play(reviewer)
    session = launch({"app.py": APP}, "--shell", "--write")
    page = dashboard.open(session.id)
    reviews, dialog = dashboard.panel("Reviews"), page.get_by_role("dialog")
    reviews.get_by_role("button", name="Review the code").click()
    expect(dialog).to_contain_text("1 file, at an estimated $")
    dialog.get_by_role("button", name="Start review").click()
    expect(reviews.locator(".status")).to_have_text("complete", timeout=120_000)
    finding = reviews.get_by_role("region", name="Findings").locator(".fold")
    expect(finding.locator("summary .badge")).to_have_text(["high", "reproduced"])
    finding.locator("summary").click()
    dashboard.stays_text(finding.locator(".prose"))
    finding.get_by_role("button", name="Replay").click()
    expect(finding.get_by_role("group", name="Still reproduced")).to_contain_text("ZeroDivisionError")
    finding.get_by_role("button", name="Fix").click()
    expect(finding.get_by_text("fix proven")).to_be_visible(timeout=120_000)
    dashboard.stays_text(finding.locator(".facts"))

    changes = dashboard.panel("Changes")
    changes.get_by_role("button", name="Apply").click()
    dialog.get_by_role("button", name="Apply").click()
    expect(changes.get_by_role("heading", name="No changes")).to_be_visible()
    assert "total / 2" in (session.folder / "app.py").read_text()


def test_an_approval_the_note_and_a_fork(dashboard, launch, api):
    session = launch({"app.py": ""}, "--write")
    page = dashboard.open(session.id)
    settings = dashboard.panel("Settings")
    settings.get_by_label("The project's note").fill(MARKUP)
    settings.get_by_role("button", name="Save note").click()
    eventually(lambda: api.get(f"/sessions/{session.id}/note") == {"text": MARKUP})

    session.call("write_file", path="requirements.txt", content=f"# {MARKUP}\n./planted\n")
    session.call("restart_process", wait=0)
    page.get_by_role("button", name="Decide").click()
    dashboard.stays_text(page.get_by_role("dialog"))
    page.get_by_role("button", name="Deny").click()
    expect(page.locator(".approvals")).to_be_empty()
    assert [each["state"] for each in api.get(f"/sessions/{session.id}/approvals")] == ["denied"]

    page.get_by_label("Fork the session").click()
    page.wait_for_url(lambda url: session.id not in url)
    settings = dashboard.panel("Settings")
    expect(settings.get_by_role("link", name=session.id)).to_be_visible()
    expect(settings.get_by_label("The project's note")).to_have_value(MARKUP)
