import re

import httpx2

from tests.support.agent import Chat
from tests.support.machine import eventually
from tests.support.model import call, say


def briefing(request):
    """The last question's, by source."""
    return {source: text for _, source, text in re.findall(r'(?s)<(\S+) source="(.*?)">\n(.*?)\n</\1>', request.last)}


def test_the_newest_crash_goes_to_the_model_with_the_question(chat, model):
    source = "def pay(card_number, amount):\n    return amount / 0\npay(str(4 * 10**15), 6 * 7)\n"
    chat.call("write_file", path="app.py", content=source)
    chat.call("start_process")
    eventually(lambda: chat.call("get_crashes").data["crash"])
    model.play([say("It divides by zero.")])
    chat.ask("Why?")
    sent = str(model.requests[-1])
    assert "amount = 42" in sent and "card_number = <masked>" in sent and "4000000000000000" not in sent
    assert "log" not in briefing(model.requests[0])

    model.play([say("Yes.")])
    chat.ask("Sure?")
    assert re.fullmatch(r"Crash 1: ZeroDivisionError.*", briefing(model.requests[0])["newest crash"])


def test_with_no_crash_it_has_the_plan_and_the_logs_end_and_says_each_once(chat, model):
    chat.call("restart_process", wait=30_000)
    model.play([say("Fine."), say("Yes."), say("Noted.")])
    chat.ask("How is it?")
    chat.ask("Sure?")
    chat.call("restart_process", wait=30_000)
    chat.ask("And now?")
    first, second, third = map(briefing, model.requests)
    assert re.search(r"(?m)^start +.*app\.py", first["plan"]) and "hello from the app" in first["log"]
    assert second == {}
    assert third.keys() == {"log"}


def test_it_tells_what_others_did_to_the_files_since_the_last_turn(chat, model):
    model.play([call("exec_shell", command="echo 'print(2)' > app.py"), *map(say, "abcde")])

    def asked():
        chat.ask("And?")
        return briefing(model.requests[-1]).get("since your last turn")

    chat.ask("Change it.")
    assert asked() is None
    chat.call("rollback", name="baseline")
    assert re.match(r"A person rolled the files back\.\n.*read them again: app\.py\.", asked())
    for content in ("1", "2"):
        chat.call("write_file", path="other.py", content=content)
        assert re.match(r"These are .*: other\.py\.", asked())


def test_an_edit_on_the_persons_machine_is_named_until_it_is_synced(laptop, model):
    session = laptop.start({"app.py": "print(1)"}, "--runtime", "local", "app.py")
    eventually(lambda: session.info()["linked"])
    (session.folder / "app.py").write_text("print(2)")
    model.play([say("I see."), say("Now I have it.")])
    laptop.run("ask", session.id, "Better?", check=True)
    session.call("restart_process")
    laptop.run("ask", session.id, "Now?", check=True)
    before, after = map(briefing, model.requests)
    assert before["the person's own copy"].endswith(": app.py.") and "the person's own copy" not in after
    assert "app.py" in after["since your last turn"]
    session.remove()


def test_a_failed_install_and_the_start_that_it_fails_are_explained(laptop, model):
    files = {"app.py": "import absent_package"}
    setup = "echo no compiler here; exit 3"
    project = laptop.project(files)
    laptop.run("--detach", "--runtime", "local", "--shell", "--setup", setup, "app.py", cwd=project)
    model.play([say("The install failed.")])
    laptop.run("ask", "Why?", cwd=project, check=True)
    told = briefing(model.requests[0])
    assert "absent_package is missing" in told["app state"]
    assert re.search(r"The install failed: .*\nchange_plan proposes", told["plan"])
    assert "no compiler here" in told["log"]
    laptop.run("rm", "--force", cwd=project, check=True)


def test_advice_fits_where_the_person_is(laptop, model):
    api = laptop.api()
    model.play([say("Hello."), say("Hello.")])
    with Chat(api, grants=[]) as chat, httpx2.Client(trust_env=False) as browser:
        headers = {"Authorization": f"Bearer {api.token}", "Origin": api.url}
        chat.wait(browser.post(f"{api.url}/api/v1{chat.path}/runs", json={"message": "Hi"}, headers=headers).json())
        chat.ask("Hi")
    in_browser, in_terminal = model.requests
    assert "Settings tab" in in_browser.last
    assert not re.search(r"--\w|`reflexbox", f"{in_browser.system} {in_browser['tools']} {in_browser.last}")
    assert "--write" in in_terminal.last
