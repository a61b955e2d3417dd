"""A 5xx has its error, though the app's own code caught it and logged no stack."""

import re

import pytest

SHOP = """
    def price(item):
        prices = {"tea": 3}
        return prices[item]
    def guarded(answer):
        def view(item: str):
            try:
                return str(price(item))
            except KeyError as error:
                return answer(error, 404 if item == "gone" else 500)
        return view
"""
PROJECT = {
    "requirements.txt": "aiohttp\nbottle\ndjango\nfalcon\nfastapi\nflask\nlitestar\nuvicorn",
    "shop.py": SHOP,
    "jobs.py": """
        import asyncio
        async def work():
            await asyncio.sleep(60)
        async def main():
            job, waiting = asyncio.create_task(work()), asyncio.Queue()
            await asyncio.sleep(0, waiting.put_nowait(7))
            assert job.done() or waiting.empty()
        loop = asyncio.new_event_loop()
        loop.run_until_complete(main())
    """,
    "test_site.py": """
        import flask, logging, shop, unittest
        site = flask.Flask("site")
        site.get("/<item>")(shop.price)
        class Site(unittest.TestCase):
            def test_1_served(self):
                status = site.test_client().get("/jam").status_code
                self.assertEqual(status, 200)
            def test_0_expected(self):
                self.assertEqual(site.test_client().get("/jam").status_code, 500)
            def test_2_own(self):
                self.assertEqual(cents := logged(), shop.price("tea"))
        def logged():
            try:
                shop.price("jam")
            except KeyError:
                logging.exception("no jam")
            return 500
    """,
    "values.py": """
        import django.conf, django.forms, django.http, flask, unittest.mock
        django.conf.settings.configure(USE_I18N=False)
        class Order(django.forms.Form):
            count = django.forms.IntegerField()
        def check(form, errors, answer, page, send):
            send("ann", late=True)
            assert form.is_valid()
        form, answer = Order({"count": "x"}), django.http.JsonResponse({"why": "late"}, status=400)
        check(form, form.errors["count"], answer, flask.Response("gone", 404), unittest.mock.Mock(name="send"))
    """,
    "app.py": """
        import logging, threading, wsgiref.simple_server
        import aiohttp.web, django.conf, django.core.wsgi, django.http, django.urls, fastapi, flask, uvicorn
        import bottle, django.views.generic, falcon, litestar, traceback
        from shop import guarded, price

        site = flask.Flask("site")
        site.get("/json/<item>", endpoint="json")(guarded(lambda _, status: (flask.jsonify(), status)))
        site.get("/logged/<item>", endpoint="log")(guarded(lambda e, status: logging.error(e) or ("no", status)))
        site.get("/silent/<item>", endpoint="silent")(guarded(lambda _, status: ("no", status)))
        quoting = guarded(lambda _, status: status == 500 and logging.error("%s", traceback.format_exc()) or "no")
        site.get("/quoted/<item>", endpoint="quoted")(quoting)
        site.get("/handled/<item>")(price)
        site.errorhandler(KeyError)(lambda error: ("no", 404 if error.args == ("gone",) else 500))

        @site.get("/returned/<item>")
        def stock(item):
            return {"sizes": {1}}

        def refuse(error, status):
            raise fastapi.HTTPException(status)
        api = fastapi.FastAPI()
        api.get("/raised/{item}")(guarded(refuse))
        api.get("/json/{item}")(guarded(lambda _, status: fastapi.responses.JSONResponse({}, status)))
        @api.get("/request/{item}")
        def asked(request: fastapi.Request, item: str):
            return price(item)
        @api.get("/returned/{item}", response_model=dict[str, int])
        def counts(item: str):
            return {"tea": None}
        @api.middleware("http")
        async def passing(request, call_next):
            return await call_next(request)

        class Page(django.views.generic.TemplateView):
            template_name = "missing.html"
        view = guarded(lambda _, status: django.http.JsonResponse({}, status=status))
        urlpatterns = [django.urls.path("json/<item>", lambda request, item: view(item))]
        urlpatterns += [django.urls.path("request/<item>", asked)]
        urlpatterns += [django.urls.path("returned/<item>", Page.as_view())]
        django.conf.settings.configure(ROOT_URLCONF="__main__", ALLOWED_HOSTS=["*"])

        async def handle(request):
            return guarded(lambda _, status: aiohttp.web.Response(status=status))(request.match_info["item"])
        web = aiohttp.web.Application()
        web.router.add_get("/json/{item}", handle)

        @litestar.get("/plain/{item:str}")
        async def plain(item: str) -> int:
            return price(item)
        @litestar.get("/returned/{item:str}")
        async def sizes(item: str) -> dict:
            return {"sizes": range(2)}
        threading.Thread(target=lambda: uvicorn.run(litestar.Litestar([plain, sizes]), port=8005)).start()
        bird = falcon.App()
        bird.add_sink(lambda request, response, item: price(item), "/plain/(?P<item>.*)")
        bottle.route("/plain/<item>")(price)

        servers = {8001: site, 8002: django.core.wsgi.get_wsgi_application(), 8006: bird, 8007: bottle.app()}
        for port, each in servers.items():
            threading.Thread(target=wsgiref.simple_server.make_server("127.0.0.1", port, each).serve_forever).start()
        threading.Thread(target=lambda: uvicorn.run(api, port=8003)).start()
        aiohttp.web.run_app(web, host="127.0.0.1", port=8004)
    """,
}
ROUTES = ["8001/json", "8001/logged", "8001/handled", "8002/json", "8003/raised", "8003/json", "8004/json"]


@pytest.fixture(scope="module")
def shop(start_shared):
    session = start_shared(PROJECT, "--shell", "app.py")
    for port in (8003, 8004, 8005):
        session.call("wait_for", port=port)
    return session


def count(shop):
    return sum(crash["count"] for crash in shop.call("get_crashes").data["crashes"])


@pytest.mark.parametrize("route", ROUTES)
def test_a_5xx_has_the_error_that_was_caught_and_a_404_is_no_crash(shop, route):
    before = count(shop)
    assert shop.text("http_request", url=f"http://localhost:{route}/gone").startswith("404")
    reply = shop.text("http_request", url=f"http://localhost:{route}/jam")
    assert "shop.py:3 in price" in reply and "prices = {'tea': 3}" in reply
    assert count(shop) == before + 1


@pytest.mark.parametrize("port", [8005, 8006, 8007])
def test_a_framework_that_logs_no_error_still_has_a_crash(shop, port):
    reply = shop.text("http_request", url=f"http://localhost:{port}/plain/jam")
    assert reply.startswith("500") and "shop.py:3 in price" in reply and "prices = {'tea': 3}" in reply


def test_a_traceback_that_is_logged_as_text_is_a_crash(shop):
    before = count(shop)
    assert shop.text("http_request", url="http://localhost:8001/quoted/jam").startswith("200")
    assert count(shop) == before + 1


def test_a_test_that_gets_a_500_has_the_handlers_error_and_the_next_does_not(shop):
    reply = shop.text("exec_shell", command="python -m unittest test_site.Site.test_1_served")
    assert "500 != 200 at test_site.py:7, after an error at shop.py:3" in reply and "item = 'jam'" in reply
    later = shop.text(
        "exec_shell", command="python -m unittest test_site.Site.test_0_expected test_site.Site.test_2_own"
    )
    assert "500 != 3 at test_site.py:11." in later and "after an error" not in later


@pytest.mark.parametrize("port", [8002, 8003])
def test_a_request_among_the_locals_starts_with_what_was_asked(shop, port):
    reply = shop.text("http_request", url=f"http://localhost:{port}/request/jam?page=2&token=4f9c2e7a")
    assert re.search(r"Request\(method='GET', path='/request/jam', query_string=b?'page=2&token=<masked>", reply)
    assert "4f9c2e7a" not in reply.partition("It fails")[2]


@pytest.mark.parametrize(
    ("port", "told"),
    [
        (8001, r"in stock: fails here\n   > @site.get.*\n +stock\(\) = {.sizes.: set\(.1.\)}"),
        (8002, r"in Page: fails here\n   > class Page"),
        (8003, r"in counts: fails here\n   > @api.get.*response_model.*\n +counts\(\) = {.tea.: None}"),
        (8005, r"in sizes: fails here\n   > @litestar.get.*\n +sizes\(\) = {.sizes.: range\(0, 2\)}"),
    ],
)
def test_a_framework_that_fails_after_the_handler_names_that_and_what_it_returned(shop, port, told):
    assert re.search(
        rf"\n1\. app\.py:\d+ {told}", shop.text("http_request", url=f"http://localhost:{port}/returned/tea")
    )


def test_the_fields_that_matter_come_first(shop):
    [failure, *_] = shop.call("exec_shell", command="python values.py").data["evidence"]["suspects"]
    shown = {each["name"]: each["value"] for each in failure["locals"]}
    assert shown["form"].startswith("Order(errors=ErrorDict({'count': ErrorList([ValidationError(")
    assert "code='invalid'" in shown["errors"]
    assert shown["answer"].startswith("""JsonResponse(status_code=400, container=[b'{"why": "late"}']""")
    assert shown["page"].startswith("Response(status_code=404, response=[b'gone']")
    assert shown["send"].startswith("Mock(mock_name='send', mock_call_count=1, mock_call_args=call('ann', late=True)")


def test_a_task_has_its_state_and_its_line(shop):
    reply = shop.text("exec_shell", command="python jobs.py")
    assert "job = Task(state='PENDING', at='work jobs.py:3')" in reply and "Queue(queue=deque([7])" in reply


def test_an_error_that_left_no_sign_is_found_as_the_reply_says(shop):
    assert "`diagnose`" in shop.text("http_request", url="http://localhost:8001/silent/jam")
    reply = shop.text("diagnose", symptom="fails", command="curl -s localhost:8001/silent/jam")
    assert "swallowed at shop.py:3" in reply
