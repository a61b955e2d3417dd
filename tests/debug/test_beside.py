"""A debugged command and a debugged app share the debugger, and must not be taken for each other."""

import pytest

from tests.support.commands import PATIENT, resume, stop_at

FILES = {
    "rates.py": """
        def double(count):
            twice = count * 2
            return twice
    """,
    "app.py": """
        from http.server import BaseHTTPRequestHandler, HTTPServer
        from rates import double
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(double(100))
                self.end_headers()
        HTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
    """,
    "client.py": """
        import asyncio
        async def connect():
            await asyncio.wait_for(asyncio.open_connection("localhost", 8000), 3)
            return "connected"
        async def main():
            print("begun")
        asyncio.run(main())
    """,
}
RUN = "python -c 'import rates; rates.double(1)'"


@pytest.fixture
def shop(start):
    session = start(FILES, "--shell", "--debug", "app.py")
    session.call("wait_for", port=8000)
    return session


def test_a_commands_breakpoint_stops_the_app_only_if_the_command_is_its_client(shop):
    stop_at(shop, RUN, "rates.py", 2)
    shop.call("debug_set_breakpoint", file="app.py", line=6, condition="False")
    assert shop.call("http_request").data["status"] == 200
    resume(shop)
    assert stop_at(shop, "curl -s localhost:8000", "rates.py", 2) == {"count": "100"}
    resume(shop)
    client = """python -I -c 'import urllib.request as web; web.urlopen("http://localhost:8000")'"""
    assert stop_at(shop, client, "rates.py", 2) == {"count": "100"}


def test_a_command_is_shown_and_stepped_while_the_app_is_paused(shop):
    shop.call("debug_set_breakpoint", file="app.py", line=5)
    assert "Paused" in shop.text("http_request")
    assert stop_at(shop, RUN, "rates.py", 2) == {"count": "1"}
    stepped = shop.text("debug_step_over", wait=PATIENT)
    assert stepped.startswith("[The app is paused too") and "at rates.py:3" in stepped
    assert "at app.py:5" in resume(shop)


def test_an_await_can_look_up_a_name_while_other_threads_are_paused(shop):
    stop_at(shop, "python client.py", "client.py", 6)
    assert shop.text("debug_evaluate", expression="await connect()") == "'connected'"
