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
    "requirements.txt": "aiohttp\ndjango\nfastapi\nflask\nuvicorn",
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
        import django.views.generic
        from shop import guarded, price

        site = flask.Flask("site")
        site.get("/json/<item>", endpoint="json")(guarded(lambda _, status: (flask.jsonify(), status)))
        site.get("/logged/<item>", endpoint="log")(guarded(lambda e, status: logging.error(e) or ("no", status)))
        site.get("/silent/<item>", endpoint="silent")(guarded(lambda _, status: ("no", status)))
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

        for port, each in (8001, site), (8002, django.core.wsgi.get_wsgi_application()):
            threading.Thread(target=wsgiref.simple_server.make_server("127.0.0.1", port, each).serve_forever).start()
        threading.Thread(target=lambda: uvicorn.run(api, port=8003)).start()
        aiohttp.web.run_app(web, host="127.0.0.1", port=8004)
    """,
}
ROUTES = ["8001/json", "8001/logged", "8001/handled", "8002/json", "8003/raised", "8003/json", "8004/json"]


@pytest.fixture(scope="module")
def shop(start_shared):
    session = start_shared(PROJECT, "--shell", "app.py")
    for port in (8003, 8004):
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
