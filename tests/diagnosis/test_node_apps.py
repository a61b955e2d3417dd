"""A Node server that answers badly, with no error thrown."""

import pytest

from reflexbox.errors import Problem
from tests.support.diagnoses import places

APP = """
    function handle(request, response) {
      const quota = 0;
      if (request.url === "/hang") return;
      if (request.url === "/short") return response.setHeader("content-length", 99).end("hi");
      response.statusCode = quota ? 200 : 503;
      response.end();
    }
    require("node:http").createServer(handle.bind(null)).listen(8000);
"""


@pytest.fixture(scope="module", params=[[], ["--debug"]], ids=["plain", "debugged"])
def app(start_shared, request):
    session = start_shared({"app.js": APP}, "--shell", *request.param, "app.js")
    session.call("wait_for", port=8000)
    return session


def test_a_5xx_of_its_own_accord_is_placed_with_its_values(app):
    reply = app.call("diagnose", symptom="fails", command="curl -s localhost:8000")
    assert reply.data["finding"].startswith("It fails with status: 503 at app.js:6.") and "quota = 0" in reply.text
    assert "swallowed" not in reply.text and not app.call("get_crashes").data["crashes"]


def test_a_request_that_a_bound_listener_drops_is_traced(app):
    reply = app.call("diagnose", symptom="stuck", command="curl -s localhost:8000/hang", seconds=2)
    assert "app.js:3" in places(reply.data)[:3]


def test_a_body_that_is_cut_short_is_shown_with_its_headers(app):
    with pytest.raises(Problem, match=r"(?s)closed after 2 bytes.*200 OK\ncontent-length: 99.*\nhi$"):
        app.call("http_request", url="/short")


def test_a_request_that_times_out_is_told_where_the_app_has_it(app):
    reply = app.call("http_request", url="/hang", timeout=500)
    assert reply.text.startswith("No answer in 0.5 s") and "app.js:3" in places(reply.data["evidence"])[:3]
