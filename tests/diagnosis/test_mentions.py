"""A failing line has the fields and globals that it names, beside its frame's locals."""

import pytest

FILES = {
    "requirements.txt": "flask\npytest",
    "idle.py": "import time; time.sleep(3600)",
    "limits.py": "MOST = 3",
    "till.py": """
        import logging, os, sys, types
        import click, limits
        RATES, log = {"eur": 1}, logging.getLogger()
        class Item:
            price = property(lambda self: 0)
        class Till:
            shared = ["kept"]
            __slots__ = "name", "__float", "credentials", "opened"
            def __init__(self):
                self.name, self.__float, self.opened = "n" * 150, 0, False
                self.credentials = types.SimpleNamespace(padding="p" * 150, data="hunter22")
            @property
            def lazy(self):
                print("the property ran")
            def rate(self, unit):
                return log.debug(os.sep) or RATES[unit] + self.lazy
            def share(self):
                return len(self.shared) * limits.MOST / self.__float
            def open(self):
                return self.credentials.data + 1
            def sell(self):
                item = Item()
                vars(item).update(padding="p" * 150, price=10)
                return 1 / item.price
            def rename(self):
                return self.opened.upper()
        @click.command()
        @click.argument("unit")
        def main(unit):
            Till().rate(unit.upper())
        if __name__ == "__main__":
            getattr(Till(), sys.argv[1])(*sys.argv[2:])
    """,
    "web.py": """
        import flask
        class Request:
            def __init__(self):
                self.environ = {"REQUEST_METHOD": "POST", "PATH_INFO": "/a"}
        with flask.Flask("web").test_request_context("/?n=3"):
            from flask import g, request
            g.rate = 0
            def share(other):
                return int(request.args["n"]) / g.rate
            try:
                share(Request())
            except ArithmeticError:
                flask.current_app.logger.exception("no")
        raise SystemExit(1)
    """,
    "test_till.py": """
        from click.testing import CliRunner
        from till import main
        def test_command():
            result = CliRunner().invoke(main, ["eur"])
            assert result.exit_code == 0
    """,
}
NODE = {
    "idle.js": "setInterval(() => {}, 1000)",
    "till.js": """
        const path = require("node:path");
        const settings = new Proxy({ most: 3 }, {});
        const RATES = { eur: { cents: 1 } };
        class Till {
          a = 1; b = 2; c = 3; d = 4; e = 5; f = 6; options = { unit: "yen" };
          get lazy() { console.log("the getter ran"); }
          rate(order) {
            return path.join(settings.most + RATES[this.options.unit].cents + this.lazy + order?.total + this.tip);
          }
        }
        new Till().rate({ total: 5 });
    """,
    "private.js": """
        class Till {
          #drawer = { coins: null };
          get #ready() { console.log("the getter ran"); }
          pay(other) { return this.#drawer.coins.length + this.#ready; }
        }
        class Shop extends Till { name = "n".repeat(150); }
        new Shop().pay(new Till());
    """,
}


def values(session, command):
    reply = session.call("exec_shell", command=command)
    assert " ran" not in reply.data["stdout"]
    first = reply.data["evidence"]["suspects"][0]
    return {each["name"]: each["value"] for each in first["locals"] if each["name"] not in ("self", "this")}


@pytest.fixture(scope="module")
def till(start_shared):
    return start_shared(FILES, "--shell", "idle.py")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("rate yen", {"unit": "'yen'", "RATES": "{'eur': 1}"}),
        ("share", {"self.shared": "['kept']", "limits.MOST": "3", "self.__float": "0"}),
        ("rename", {"self.opened": "False"}),
        ("open", {}),
    ],
)
def test_pythons_are_read_with_no_code_run_and_no_secret_shown(till, arguments, expected):
    assert values(till, f"python till.py {arguments}") == expected


def test_a_field_that_a_property_hides_is_not_taken_for_its_value(till):
    assert list(values(till, "python till.py sell")) == ["item"]


def test_an_error_that_a_library_caught_for_a_test_is_placed(till):
    assert values(till, "pytest -q") == {"unit": "'EUR'", "RATES": "{'eur': 1}"}


def test_flasks_proxies_are_seen_through_and_a_request_is_read_from_its_environ(till):
    assert values(till, "python web.py") == {
        "other": "Request(method='POST', path='/a')",
        "request.args": "ImmutableMultiDict({'n': ['3']})",
        "g.rate": "0",
    }


@pytest.fixture(scope="module")
def node(start_shared):
    return start_shared(NODE, "--shell", "idle.js")


def test_nodes_private_fields_are_read(node):
    assert values(node, "node private.js") == {"this.#drawer.coins": "null", "other": "Till {#drawer: {coins: null}}"}


def test_nodes_come_from_outer_scopes_too(node):
    assert values(node, "node till.js") == {
        "RATES": "{eur: {cents: 1}}",
        "this.options.unit": '"yen"',
        "this.tip": "undefined",
        "settings": "Proxy",
        "order": "{total: 5}",
    }
