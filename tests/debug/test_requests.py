"""A stop in the handler of a request, on FastAPI with uvloop installed and a real database."""

import pytest

from reflexbox.errors import Problem
from tests.support.debugging import PATIENT, Debugged

APP = """
    import asyncio, os, threading, time
    import asyncpg, fastapi, uvicorn

    app = fastapi.FastAPI()
    def nap():
        time.sleep(3600)  # @nap
    for number in range(3):
        threading.Thread(target=nap, name=f"napper-{number}", daemon=True).start()

    @app.get("/")
    async def stock():
        db = await asyncpg.connect(os.environ["DATABASE_URL"])
        async with db.transaction():
            await db.execute("CREATE TEMP TABLE stock AS SELECT 7 AS tea")
            loop = asyncio.get_running_loop()
            later, due = loop.create_future(), loop.create_task(asyncio.sleep(0, "kept"))
            later.set_result(await db.fetchval("SELECT tea FROM stock"))  # @query
        print("answering", await later, await due)
        return {"tea": later.result()}

    uvicorn.run(app, port=8000)
"""


@pytest.fixture(scope="module")
def shop(start_shared):
    files = {"requirements.txt": "asyncpg\nfastapi\nuvicorn\nuvloop", "app.py": APP}
    session = start_shared(files, "--debug", "--shell", "--service", "postgres", "app.py")
    session.call("wait_for", port=8000, timeout=PATIENT)
    shop = Debugged(session, "app.py")
    shop.set("query")
    return shop


@pytest.fixture
def paused(shop):
    assert "Paused" in shop.text("http_request", timeout=PATIENT)
    yield shop
    shop.run_on()


def test_an_await_uses_the_requests_own_transaction_and_the_request_goes_on(paused):
    assert paused.text("debug_evaluate", expression="await db.fetchval('SELECT tea FROM stock')") == "7"
    with pytest.raises(Problem, match="ZeroDivisionError"):
        paused.call("debug_evaluate", expression="await db.fetchval('SELECT 1') / 0")
    paused.call("debug_evaluate", expression="count = 9\nawait db.execute('UPDATE stock SET tea = $1', count)")
    paused.finish(None, "answering 9 kept")


def test_an_await_that_cannot_finish_cancels_nothing_of_the_apps(paused):
    with pytest.raises(Problem, match="goes on when the app does"):
        paused.call("debug_evaluate", expression="await later")
    paused.finish(None, "answering 7 kept")


def test_threads_are_grouped_by_their_line(paused):
    rows = paused.text("debug_get_call_stack").splitlines()
    [row] = (row for row in rows if row.startswith(f"  app.py:{paused.line('nap')}: "))
    assert row.count("napper-") == 3


def test_a_step_out_of_the_handler_tells_what_it_returned(paused):
    while (reply := paused.call("debug_step_over", wait=PATIENT)).data["stop"]:
        assert "in stock at app.py" in reply.text
    assert "left the project's code" in reply.text and "stock = {'tea': 7}" in reply.text
    paused.set("query", log_message="asked again")
    assert paused.text("http_request", timeout=PATIENT).startswith("200"), "the step is over"
    paused.set("query")
