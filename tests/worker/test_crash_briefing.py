from tests.support.machine import eventually
from tests.support.model import say


def test_the_newest_crash_goes_to_the_model_with_the_question(chat, model):
    source = "def pay(card_number, amount):\n    return amount / 0\npay(str(4 * 10**15), 6 * 7)\n"
    chat.call("write_file", path="app.py", content=source)
    chat.call("start_process")
    eventually(lambda: chat.call("get_crashes").data["crash"])
    model.play([say("It divides by zero.")])
    chat.ask("Why?")
    sent = str(model.requests[-1])
    assert "amount = 42" in sent and "card_number = <masked>" in sent and "4000000000000000" not in sent
