"""A failing Node test is run again, for the values at the lines that are blamed."""

import pytest

FILES = {
    "prices.js": """
        const RATES = { gold: 1, tin: 0 };
        exports.rate = function rate(tier, apiKey) {
          if (tier === "gold")
            return RATES[tier] / 100;
          return 0;
        };
        exports.sum = function sum(count) {
          let total = 0;
          for (let turn = 1; turn < count; turn++)
            total += turn;
          return total;
        };
    """,
    "sizes.ts": """
        export enum Size { Small = 1, Large }
        interface Parcel {
          size: Size;
        }
        export function postage(parcel: Parcel): number {
          const base: number = 100;
          if (parcel.size === Size.Large)
            return base + parcel.size;
          return base;
        }
    """,
    "prices.test.js": """
        const { equal } = require("node:assert");
        const { test } = require("node:test");
        const { rate, sum } = require("./prices");
        test("rate", () => equal(rate("tin"), 0));
        test("rate", () => equal(rate("gold", "sk-4f9c2e") + rate("gold", "sk-4f9c2e"), 0.2));
        test("rate", () => equal(rate("tin"), 0));
        test("sum of none", () => equal(sum(0), 0));
        test("sum of many", () => equal(sum(100_000), 1));
    """,
    "sizes.test.ts": """
        import { equal } from "node:assert";
        import { test } from "node:test";
        test("small", async () => equal((await import("./sizes")).postage({ size: 1 }), 100));
        test("large", async () => equal((await import("./sizes")).postage({ size: 2 }), 200));
    """,
    "send.js": """
        require("node:fs").appendFileSync("sent", "x");
        require("node:assert").equal(require("./prices").rate("gold"), 0.1);
    """,
    "idle.js": "setInterval(() => {}, 1000);",
}


@pytest.fixture(scope="module")
def shop(start_shared):
    return start_shared(FILES, "--shell", "--write", "idle.js")


def fails(shop, command):
    return shop.call("diagnose", symptom="fails", command=command)


def suspect(reply, file, line):
    [found] = (each for each in reply.data["suspects"] if (each["file"], each["line"]) == (file, line))
    return found | {"values": {each["name"]: each["value"] for each in found["locals"]}}


def test_a_line_has_its_locals_its_result_and_the_outer_names_that_it_reads(shop):
    found = suspect(fails(shop, "node --test --test-name-pattern rate prices.test.js"), "prices.js", 4)
    assert found["values"] == {"rate()": "0.01", "tier": '"gold"', "apiKey": "<masked>", "RATES": "{gold: 1, tin: 0}"}
    assert found["note"].endswith("; ran 2 times") and found["callers"] == ["prices.test.js:5"]


def test_a_line_of_typescript_is_found_in_the_compiled_code_of_a_module_that_the_test_loads(shop):
    shop.sh("esbuild sizes.test.ts --bundle --minify-whitespace --sourcemap --platform=node --outdir=dist")
    found = suspect(fails(shop, "node --test dist/sizes.test.js"), "sizes.ts", 8)
    assert found["values"] == {"postage()": "102", "parcel": "{size: 2}", "base": "100"}


def test_a_line_that_runs_too_often_has_no_values_of_an_early_turn(shop):
    assert suspect(fails(shop, "node --test --test-name-pattern sum prices.test.js"), "prices.js", 10)["values"] == {}


def test_a_script_is_run_only_once(shop):
    assert suspect(fails(shop, "node send.js"), "prices.js", 4)["values"] == {}
    assert shop.sh("cat sent") == "x"
